#include "stages/gate.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/sobel.hpp"
#include "stages/plane.hpp"

namespace lpr {
namespace {

constexpr int kMostEdgesInCell = 4;

// Each output is the sum of `terms` inputs that are `step` apart.
void sum_shifted(const std::uint8_t* from, std::ptrdiff_t step, int terms, std::size_t count,
                 std::uint8_t* __restrict sums) {
  std::copy_n(from, count, sums);
  for (int term = 1; term < terms; ++term) {
    const std::uint8_t* shifted = from + term * step;
    for (std::size_t i = 0; i < count; ++i) sums[i] += shifted[i];
  }
}

}  // namespace

void count_edges(const ImageView& image, int threshold, std::uint8_t* counts) {
  thread_local std::vector<std::int16_t> strength_buffer;
  thread_local std::vector<std::uint8_t> column_buffer;
  const int cells = image.width / kGateCell, width = cells * kGateCell;
  // Whole vectors only: a scalar tail would cost as much as the rest of a short row.
  const int rounded = (width + 31) / 32 * 32;
  std::int16_t* strength = at_least(strength_buffer, rounded + 2) + 1;
  std::uint8_t* columns = at_least(column_buffer, rounded);
  strength[-1] = 0;
  for (int row = 0; row < image.height / kGateCell; ++row, counts += cells) {
    std::fill_n(columns, rounded, std::uint8_t{0});
    for (const int y : {1, 3}) {
      kernels::sobel_row(image.row(row * kGateCell + y), image.row_stride, rounded, strength);
      strength[width] = 0;
      kernels::add_thin_edges(strength, rounded, threshold, columns);
    }
    kernels::sum_fours(columns, cells, counts);
  }
}

EdgeGate::EdgeGate(const Part& part, GridSize window)
    : strength_(part.number("strength", 1, 1020)), least_edges_(part.number("edges", 0, 255)) {
  const auto& middle = part.values<std::int32_t>("middle", {2});
  middle_ = {middle[0], middle[1]};
  part.require(middle_.rows >= 1 && middle_.rows <= window.rows && middle_.columns >= 1 &&
                   middle_.columns <= window.columns &&
                   middle_.rows * middle_.columns * kMostEdgesInCell <= 255,
               "middle", "does not fit the window");
  margin_ = {(window.rows - middle_.rows) / 2, (window.columns - middle_.columns) / 2};
}

int EdgeGate::edge_threshold(int contrast) const {
  constexpr int kFullContrast = 180, kLeastContrast = 30;
  return std::max(1, strength_ * std::clamp(contrast, kLeastContrast, kFullContrast) / kFullContrast);
}

void EdgeGate::pass(const ImageView& image, int edge_threshold, GridSize windows,
                    std::vector<WindowRun>& runs) const {
  thread_local std::vector<std::uint8_t> buffer;
  const int columns = image.width / kGateCell, rows = windows.rows + middle_.rows - 1;
  const std::size_t size = static_cast<std::size_t>(rows) * columns + middle_.columns;
  std::uint8_t* counts = at_least(buffer, 2 * size);
  std::uint8_t* sums = counts + size;
  count_edges(image.crop(0, margin_.rows * kGateCell, image.width, rows * kGateCell), edge_threshold, counts);

  // The grid is summed as one long row. Sums that wrap round its right side belong to no window.
  const std::size_t count = static_cast<std::size_t>(windows.rows) * columns;
  sum_shifted(counts, columns, middle_.rows, count, sums);
  std::uint8_t* passes = counts;
  sum_shifted(sums, 1, middle_.columns, count, passes);
  const auto least = static_cast<std::uint8_t>(least_edges_);
  for (std::size_t i = 0; i < count; ++i) passes[i] = passes[i] >= least;

  runs.clear();
  for (int row = 0; row < windows.rows; ++row) {
    const std::uint8_t* line = passes + row * columns + margin_.columns;
    const auto find = [&](int value, int from) {
      const void* found = std::memchr(line + from, value, windows.columns - from);
      return found ? static_cast<int>(static_cast<const std::uint8_t*>(found) - line) : windows.columns;
    };
    for (int first = find(1, 0); first < windows.columns; first = find(1, runs.back().end)) {
      runs.push_back({row, first, find(0, first)});
    }
  }
}

}  // namespace lpr
