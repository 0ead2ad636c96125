// Stands in for the header of Android's NDK.
#pragma once

inline int android_api_level = -1;
inline int android_get_device_api_level() { return android_api_level; }
