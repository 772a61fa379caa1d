// Marks what the shared library exports. The CMake and pkg-config packages define LPR_SHARED for its users.
#pragma once

#if !defined(LPR_SHARED)
#define LPR_API
#elif !defined(_WIN32)
#define LPR_API __attribute__((visibility("default")))
#elif defined(LPR_BUILDING)
#define LPR_API __declspec(dllexport)
#else
#define LPR_API __declspec(dllimport)
#endif

// Windows matches exceptions by name; elsewhere thrower and catcher must share the type's information.
#ifdef _WIN32
#define LPR_EXCEPTION
#else
#define LPR_EXCEPTION LPR_API
#endif
