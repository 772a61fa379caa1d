#include "kernels/dispatch.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <string>

#include "lpr/error.hpp"

#if defined(LPR_X86_TARGETS) && defined(_MSC_VER)
#include <intrin.h>
#elif defined(LPR_X86_TARGETS)
#include <cpuid.h>
#endif

namespace lpr::kernels {
namespace {

#ifdef LPR_X86_TARGETS
struct Registers {
  unsigned eax, ebx, ecx, edx;
};

Registers cpuid(unsigned leaf) {
  Registers result{};
#ifdef _MSC_VER
  int values[4];
  __cpuidex(values, static_cast<int>(leaf), 0);
  std::memcpy(&result, values, sizeof result);
#else
  __cpuid_count(leaf, 0, result.eax, result.ebx, result.ecx, result.edx);
#endif
  return result;
}

// Which registers the operating system saves on a task switch.
unsigned saved_state() {
#if defined(_MSC_VER) && !defined(__clang__)
  return static_cast<unsigned>(_xgetbv(0));
#else
  unsigned low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
#endif
}

bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

int count_supported_targets() {
  constexpr unsigned kOsxsaveAndAvx = 1u << 27 | 1u << 28, kAvx2 = 1u << 5, kVnni = 1u << 11;
  constexpr unsigned kAvx512FDqBwVl = 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31;
  constexpr unsigned kYmmState = 0x06, kZmmState = 0xe6;
  if (cpuid(0).eax < 7 || !has_all(cpuid(1).ecx, kOsxsaveAndAvx)) return 1;
  const Registers features = cpuid(7);
  const unsigned state = saved_state();
  if (!has_all(state, kYmmState) || !has_all(features.ebx, kAvx2)) return 1;
  return has_all(state, kZmmState) && has_all(features.ebx, kAvx512FDqBwVl) && has_all(features.ecx, kVnni)
             ? 3
             : 2;
}
#else
int count_supported_targets() { return 1; }
#endif

int find_target(const char* name) {
  if (std::strcmp(name, "baseline") == 0) return 0;
  std::string choices;
  for (int target = 0; target < supported_targets(); ++target) {
    if (std::strcmp(name, kTargetNames[target]) == 0) return target;
    choices += (target ? ", " : "") + std::string(kTargetNames[target]);
  }
  throw Error("LPR_SIMD is '" + std::string(name) + "', but this CPU runs only: " + choices);
}

constexpr int kUnchosen = -1;
std::atomic<int> chosen_target{kUnchosen};

}  // namespace

int supported_targets() {
  static const int count = count_supported_targets();
  return count;
}

int active_target() {
  if (chosen_target.load(std::memory_order_relaxed) == kUnchosen) {
    const char* forced = std::getenv("LPR_SIMD");
    chosen_target = forced && *forced ? find_target(forced) : supported_targets() - 1;
  }
  return chosen_target.load(std::memory_order_relaxed);
}

void use_target(const char* name) { chosen_target = find_target(name); }

}  // namespace lpr::kernels
