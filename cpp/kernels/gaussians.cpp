#include "kernels/gaussians.hpp"

#include "kernels/simd.hpp"

namespace lpr::kernels::LPR_TARGET {
namespace {

// exp(-x) for x >= 0, as the 16th power of a Taylor series.
inline Floats decay(Floats x) {
  const Floats t = min(x, splat(16.0f)) * splat(-1.0f / 16);
  Floats series = t * splat(1.0f / 120) + splat(1.0f / 24);
  series = series * t + splat(1.0f / 6);
  series = series * t + splat(0.5f);
  series = series * t + splat(1.0f);
  series = series * t + splat(1.0f);
  for (int i = 0; i < 4; ++i) series = series * series;
  return series;
}

}  // namespace

float sum_gaussians(const GaussianJob& job, const std::uint8_t* codes, float square) {
  constexpr int kVectors = 4;
  // As many running sums whatever the vector width, so that every target rounds alike.
  float sums[kSupportGroup] = {};
  for (int first = 0; first < job.count; first += kVectors * kLanes) {
    const int member = first % kSupportGroup;
    const std::int8_t* support = job.support + std::ptrdiff_t{first - member} * job.length + 4 * member;
    Ints dots[kVectors];
    for (Ints& dot : dots) dot = splat(0);
    for (int i = 0; i < job.length; i += 4, support += 4 * kSupportGroup) {
      const Ints four = splat_word(codes + i);
      for (int v = 0; v < kVectors; ++v) dots[v] = dot4(dots[v], four, load_ints(support + v * kVectorBytes));
    }
    for (int v = 0; v < kVectors; ++v) {
      const int index = first + v * kLanes;
      const Floats dot = to_floats(dots[v]);
      const Floats distance = load(job.squares + index) + splat(square) - (dot + dot);
      float* total = sums + member + v * kLanes;
      store(total, load(total) + load(job.coefficients + index) * decay(distance * splat(job.gamma)));
    }
  }
  for (int half = kSupportGroup / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) sums[i] += sums[half + i];
  }
  return sums[0];
}

}  // namespace lpr::kernels::LPR_TARGET
