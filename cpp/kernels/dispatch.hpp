// Every other source in this folder is compiled once per instruction set, into the namespace LPR_TARGET.
// LPR_KERNEL declares all copies of a function, and an object of the same name that calls the active one.
//
// Kernel sources must use raw pointers and internal linkage only. An inline function or a standard template
// instantiated there could be the copy that the linker keeps, and would then crash an older CPU.
// All targets give the same bits: lanes are independent outputs, and nothing is fused or approximated.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lpr::kernels {

#ifdef LPR_X86_TARGETS
inline constexpr const char* kTargetNames[] = {"baseline", "avx2", "avx512"};
#define LPR_DECLARE_COPIES(name) \
  namespace baseline {           \
  name##_signature name;         \
  }                              \
  namespace avx2 {               \
  name##_signature name;         \
  }                              \
  namespace avx512 {             \
  name##_signature name;         \
  }
#define LPR_COPIES(name) baseline::name, avx2::name, avx512::name
#else
#ifdef __ARM_NEON
inline constexpr const char* kTargetNames[] = {"neon"};
#else
inline constexpr const char* kTargetNames[] = {"baseline"};
#endif
#define LPR_DECLARE_COPIES(name) \
  namespace baseline {           \
  name##_signature name;         \
  }
#define LPR_COPIES(name) baseline::name
#endif

// Bytes in the widest vector of any target. Buffers that kernels overrun keep this much to spare.
inline constexpr int kMaxVectorBytes = 64;

// The first so many of kTargetNames run on this CPU.
int supported_targets();

// An index into kTargetNames. Throws lpr::Error if LPR_SIMD names a target that cannot run here.
int active_target();

// Switches all threads to another target; for tests and benchmarks.
void use_target(const char* name);

template <class Signature>
struct Kernel;

template <class Result, class... Arguments>
struct Kernel<Result(Arguments...)> {
  Result (*copies[sizeof kTargetNames / sizeof *kTargetNames])(Arguments...);

  Result operator()(Arguments... arguments) const { return copies[active_target()](arguments...); }
};

#define LPR_KERNEL(name, ...)                      \
  using name##_signature = __VA_ARGS__;            \
  LPR_DECLARE_COPIES(name)                         \
  inline constexpr Kernel<name##_signature> name { \
    {                                              \
      LPR_COPIES(name)                             \
    }                                              \
  }

}  // namespace lpr::kernels
