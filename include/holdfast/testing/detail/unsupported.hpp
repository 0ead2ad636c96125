// The functions that the simulator exports and does not implement. They let a program link that has kernels, and let a
// client load that asks for a whole list of functions, as FFmpeg does. Each gives 801, because a call that seemed to
// work would mislead a test.
#pragma once

// clang-format off
#define HOLDFAST_DETAIL_EACH_UNSUPPORTED(X) \
  X(cuGetProcAddress) X(cuGetProcAddress_v2) X(cuDeviceComputeCapability) X(cuCtxSetLimit) X(cuLaunchKernel) \
  X(cuLaunchKernel_ptsz) X(cuModuleLoad) X(cuModuleLoadData) X(cuModuleLoadDataEx) X(cuModuleLoadFatBinary) \
  X(cuModuleGetFunction) X(cuModuleGetGlobal) X(cuModuleGetGlobal_v2) X(cuModuleUnload) X(cuLinkCreate) \
  X(cuLinkCreate_v2) X(cuLinkAddData) X(cuLinkAddData_v2) X(cuLinkComplete) X(cuLinkDestroy) X(cuTexObjectCreate) \
  X(cuTexObjectDestroy) X(cuArray3DCreate_v2) X(cuArrayDestroy) X(cuGLGetDevices_v2) X(cuGraphicsGLRegisterImage) \
  X(cuGraphicsUnregisterResource) X(cuGraphicsMapResources) X(cuGraphicsUnmapResources) \
  X(cuGraphicsSubResourceGetMappedArray) X(cuGraphicsResourceGetMappedPointer_v2)
// clang-format on
