// Vertical edges, a row at a time.
#pragma once

#include "kernels/dispatch.hpp"

namespace lpr::kernels {

// Absolute correlation with the rows (-1 0 1), (-2 0 2), (-1 0 1). Reads one pixel beyond the row on every
// side.
LPR_KERNEL(sobel_row,
           void(const std::uint8_t* row, std::ptrdiff_t stride, int width, std::int16_t* strength));

// Adds 1 where the strength reaches `threshold`, exceeds that on its left and is no less than that on its
// right. The unequal tests keep one pixel of the two that every sharp step produces.
// Reads one value beyond each end of `strength`.
LPR_KERNEL(add_thin_edges,
           void(const std::int16_t* strength, int width, int threshold, std::uint8_t* counts));

// Sums of four neighbouring counts, which must fit a byte.
LPR_KERNEL(sum_fours, void(const std::uint8_t* counts, int sum_count, std::uint8_t* sums));

}  // namespace lpr::kernels
