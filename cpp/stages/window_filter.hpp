// A linear function of the R-HOG codes under a window: an SVM, or one output of a regression.
#pragma once

#include <cstdint>
#include <vector>

#include "stages/hog.hpp"

namespace lpr {

class WindowFilter {
 public:
  // `weights` are window.rows x window.columns x depth, for descriptor values. They are rounded to 8 bits.
  WindowFilter(const float* weights, float bias, GridSize window, int depth);

  // Scores the windows whose first codes lie at `offsets`, in a grid with rows of `row_stride` codes.
  // Reads up to kernels::kMaxVectorBytes past the grid.
  void apply(const std::uint8_t* codes, std::ptrdiff_t row_stride, const std::vector<std::int32_t>& offsets,
             float* scores) const;

 private:
  int rows_, row_length_, weight_stride_;
  std::vector<std::int8_t> weights_;
  float scale_, bias_;
};

}  // namespace lpr
