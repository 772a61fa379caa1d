#include "kernels/sobel.hpp"

#include <cstring>

namespace lpr::kernels::LPR_TARGET {

void sobel_row(const std::uint8_t* row, std::ptrdiff_t stride, int width, std::int16_t* __restrict strength) {
  const std::uint8_t *above = row - stride, *below = row + stride;
  for (int x = 0; x < width; ++x) {
    const auto slope = static_cast<std::int16_t>(above[x + 1] - above[x - 1] + 2 * (row[x + 1] - row[x - 1]) +
                                                 below[x + 1] - below[x - 1]);
    strength[x] = static_cast<std::int16_t>(slope < 0 ? -slope : slope);
  }
}

void add_thin_edges(const std::int16_t* strength, int width, int threshold, std::uint8_t* __restrict counts) {
  const auto weakest = static_cast<std::int16_t>(threshold);
  for (int x = 0; x < width; ++x) {
    const std::int16_t here = strength[x];
    counts[x] +=
        static_cast<std::uint8_t>((here >= weakest) & (here > strength[x - 1]) & (here >= strength[x + 1]));
  }
}

void sum_fours(const std::uint8_t* counts, int sum_count, std::uint8_t* __restrict sums) {
  for (int x = 0; x < sum_count; ++x) {
    std::uint32_t four;
    std::memcpy(&four, counts + 4 * x, sizeof four);
    sums[x] = static_cast<std::uint8_t>(four * 0x01010101u >> 24);
  }
}

}  // namespace lpr::kernels::LPR_TARGET
