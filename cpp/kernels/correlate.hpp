// Correlation of a grid of 7-bit codes, channels last, with 8-bit weights. The sums are exact.
#pragma once

#include "kernels/dispatch.hpp"

namespace lpr::kernels {

// A few filters at chosen windows: lanes run along a filter. This scores the windows of a scan.
struct WindowJob {
  const std::uint8_t* codes;  // read up to kMaxVectorBytes past a window's row
  std::ptrdiff_t row_stride;
  const std::int8_t* weights;  // [filter][row][weight_stride], filled with zeros after `row_length`
  int weight_stride;           // a multiple of kMaxVectorBytes
  int filters, rows, row_length;
};

// `offsets` are those of each window's first code. `sums` is [window][filter].
LPR_KERNEL(correlate_windows,
           void(const WindowJob& job, const std::int32_t* offsets, int count, std::int32_t* sums));

inline constexpr int kFilterGroup = 16;

// Many filters at every position: lanes run across the filters. This is a layer of a network.
struct LayerJob {
  const std::uint8_t* codes;  // with its padding
  int row_stride;
  int step_y, step_x;          // bytes between neighbouring positions
  const std::int8_t* weights;  // [group][row][row_length / 4][kFilterGroup][4]
  int rows, row_length;
  const float *scale, *bias;
  int filters;        // a multiple of kFilterGroup
  int height, width;  // of the output
  int out_row_stride;
  std::uint8_t* out_codes;  // a hidden layer gives sum * scale + bias, rounded and clamped to 0..127;
  float* out_values;        // the last layer gives it as it is. The other pointer is null
};

LPR_KERNEL(correlate_layer, void(const LayerJob& job));

// A network's input: 64 + 24 (sample - mean) / (deviation + 1), rounded and clamped to 0..127.
// Reads and writes up to kMaxVectorBytes past the end.
LPR_KERNEL(standardise, void(const float* samples, int count, std::uint8_t* codes));

}  // namespace lpr::kernels
