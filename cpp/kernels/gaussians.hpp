// A weighted sum of Gaussians about support vectors of 7-bit codes. Lanes run across the support vectors.
#pragma once

#include "kernels/dispatch.hpp"

namespace lpr::kernels {

inline constexpr int kSupportGroup = 64;

struct GaussianJob {
  const std::int8_t* support;  // [group][length / 4][kSupportGroup][4]
  const float* squares;        // each support vector's squared length
  const float* coefficients;
  int count;   // a multiple of kSupportGroup
  int length;  // a multiple of 4, and at most 512, so that floats hold the distances exactly
  float gamma;
};

// The sum of coefficient * exp(-gamma |codes - support|^2); `square` is |codes|^2.
// The error of each exponential is below 3e-6.
LPR_KERNEL(sum_gaussians, float(const GaussianJob& job, const std::uint8_t* codes, float square));

}  // namespace lpr::kernels
