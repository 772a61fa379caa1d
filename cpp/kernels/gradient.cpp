#include "kernels/gradient.hpp"

#include "kernels/simd.hpp"

namespace lpr::kernels::LPR_TARGET {

void gradient_row(const std::uint8_t* row, std::ptrdiff_t stride, int width, bool gamma, float* magnitudes,
                  float* directions) {
  constexpr int kRun = kMaxVectorBytes;  // long enough that no load waits for the stores that convert it
  const Floats zero = splat(0.0f);
  for (int start = 0; start < width; start += kRun) {
    const std::uint8_t* const neighbours[] = {row + start - 1, row + start + 1, row + start - stride,
                                              row + start + stride};
    float levels[4][kRun];
    for (int side = 0; side < 4; ++side) {
      for (int i = 0; i < kRun; ++i) levels[side][i] = neighbours[side][i];
    }
    for (int i = 0; i < kRun && start + i < width; i += kLanes) {
      const auto light = [&](int side) {
        return gamma ? sqrt(load(levels[side] + i)) : load(levels[side] + i);
      };
      const Floats gx = light(1) - light(0), gy = light(3) - light(2);
      const Floats second_half = if_less(if_less(zero, abs(gy), gy, gx), zero, splat(0.5f), zero);
      store(magnitudes + start + i, sqrt(gx * gx + gy * gy));
      store(directions + start + i, half_turns(gx, gy) * splat(0.5f) + second_half);
    }
  }
}

}  // namespace lpr::kernels::LPR_TARGET
