#include "stages/window_filter.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/correlate.hpp"
#include "stages/per_thread.hpp"
#include "stages/plane.hpp"

namespace lpr {

WindowFilter::WindowFilter(const float* weights, float bias, GridSize window, int depth)
    : rows_(window.rows),
      row_length_(window.columns * depth),
      weight_stride_((row_length_ + kernels::kMaxVectorBytes - 1) / kernels::kMaxVectorBytes *
                     kernels::kMaxVectorBytes),
      weights_(rows_ * weight_stride_),
      bias_(bias) {
  float largest = 1e-20f;
  for (int i = 0; i < rows_ * row_length_; ++i) largest = std::max(largest, std::abs(weights[i]));
  const float unit = largest / 127;
  for (int row = 0; row < rows_; ++row) {
    for (int i = 0; i < row_length_; ++i) {
      weights_[row * weight_stride_ + i] =
          static_cast<std::int8_t>(std::lrint(weights[row * row_length_ + i] / unit));
    }
  }
  scale_ = unit / kernels::kHogCodeScale;
}

void WindowFilter::apply(const std::uint8_t* codes, std::ptrdiff_t row_stride,
                         const std::vector<std::int32_t>& offsets, float* scores) const {
  LPR_PER_THREAD(std::vector<std::int32_t>, buffer);
  std::int32_t* sums = at_least(buffer, offsets.size());
  const kernels::WindowJob job{codes, row_stride, weights_.data(), weight_stride_, rows_, row_length_};
  kernels::correlate_windows(job, offsets.data(), static_cast<int>(offsets.size()), sums);
  for (std::size_t i = 0; i < offsets.size(); ++i) scores[i] = static_cast<float>(sums[i]) * scale_ + bias_;
}

}  // namespace lpr
