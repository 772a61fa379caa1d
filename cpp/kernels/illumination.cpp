#include "kernels/illumination.hpp"

namespace lpr::kernels::LPR_TARGET {

void add_moments(const std::uint8_t* row, int width, std::uint32_t* __restrict sums,
                 std::uint32_t* __restrict squares) {
  for (int x = 0; x < width; ++x) {
    sums[x] += row[x];
    squares[x] += static_cast<std::uint16_t>(row[x] * row[x]);
  }
}

void enhance_row(LocalLight upper, LocalLight lower, float share, int width, std::uint8_t* __restrict row) {
  for (int x = 0; x < width; ++x) {
    const float mean = upper.mean[x] + (lower.mean[x] - upper.mean[x]) * share;
    const float excess = upper.deviation[x] + (lower.deviation[x] - upper.deviation[x]) * share - 20;
    const float spread = excess < 0 ? 200.0f : 800.0f;
    const float gain = 3 * spread / (spread + excess * excess);
    const auto level = static_cast<int>(mean + (gain > 1 ? gain : 1) * (row[x] - mean) + 0.5f);
    row[x] = static_cast<std::uint8_t>(level < 0 ? 0 : level > 255 ? 255 : level);
  }
}

}  // namespace lpr::kernels::LPR_TARGET
