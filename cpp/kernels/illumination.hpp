// Local statistics, and the contrast gain that follows from them, a row at a time.
#pragma once

#include "kernels/dispatch.hpp"

namespace lpr::kernels {

// Adds each pixel, and its square, to the totals of its column.
LPR_KERNEL(add_moments,
           void(const std::uint8_t* row, int width, std::uint32_t* sums, std::uint32_t* squares));

// The local mean and deviation at each pixel of a row.
struct LocalLight {
  float *mean, *deviation;
};

// Stretches a row about its local mean, in place. The row lies `share` of the way from `upper` to `lower`.
LPR_KERNEL(enhance_row, void(LocalLight upper, LocalLight lower, float share, int width, std::uint8_t* row));

}  // namespace lpr::kernels
