// The Win32 calls that the platform layer uses, declared exactly as <windows.h> does, so that either may come first.
#pragma once

#if defined(_WIN32)
struct HINSTANCE__;
struct _BY_HANDLE_FILE_INFORMATION;
struct _SECURITY_ATTRIBUTES;

namespace holdfast::inline v0_3::detail::win32 {
#if defined(_WIN64)
using size_type = unsigned long long;
using procedure = long long(__stdcall*)();
#else
using size_type = unsigned long;
using procedure = int(__stdcall*)();
#endif
}  // namespace holdfast::inline v0_3::detail::win32

extern "C" {
int __stdcall WaitOnAddress(volatile void*, void*, holdfast::detail::win32::size_type, unsigned long);
void __stdcall WakeByAddressSingle(void*);
void __stdcall WakeByAddressAll(void*);
__declspec(dllimport) int __stdcall SwitchToThread();
__declspec(dllimport) unsigned long __stdcall GetCurrentThreadId();
__declspec(dllimport) unsigned long __stdcall GetCurrentProcessId();
__declspec(dllimport) unsigned long __stdcall GetLastError();
__declspec(dllimport) void __stdcall SetLastError(unsigned long);
__declspec(dllimport) unsigned long __stdcall FlsAlloc(void(__stdcall*)(void*));
__declspec(dllimport) void* __stdcall FlsGetValue(unsigned long);
__declspec(dllimport) int __stdcall FlsSetValue(unsigned long, void*);
__declspec(dllimport) int __stdcall FlsFree(unsigned long);
__declspec(dllimport) HINSTANCE__* __stdcall LoadLibraryExW(const wchar_t*, void*, unsigned long);
__declspec(dllimport) holdfast::detail::win32::procedure __stdcall GetProcAddress(HINSTANCE__*, const char*);
__declspec(dllimport) int __stdcall FreeLibrary(HINSTANCE__*);
__declspec(dllimport) unsigned long __stdcall GetModuleFileNameW(HINSTANCE__*, wchar_t*, unsigned long);
__declspec(dllimport) int __stdcall GetModuleHandleExW(unsigned long, const wchar_t*, HINSTANCE__**);
__declspec(dllimport) int __stdcall GetFileInformationByHandle(void*, _BY_HANDLE_FILE_INFORMATION*);
__declspec(dllimport) void* __stdcall CreateFileW(const wchar_t*, unsigned long, unsigned long, _SECURITY_ATTRIBUTES*,
                                                  unsigned long, unsigned long, void*);
__declspec(dllimport) int __stdcall CloseHandle(void*);
__declspec(dllimport) int __stdcall MultiByteToWideChar(unsigned int, unsigned long, const char*, int, wchar_t*, int);
__declspec(dllimport) int __stdcall SetThreadErrorMode(unsigned long, unsigned long*);
}

#if defined(_MSC_VER)
#pragma comment(lib, "synchronization")
#endif
#endif
