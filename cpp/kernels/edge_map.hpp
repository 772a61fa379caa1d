// The lengths of edges (Zheng, Zhao and Wang 2005) and two reductions, a row at a time.
#pragma once

#include "kernels/dispatch.hpp"

namespace lpr::kernels {

// One row of a scan. The rows that are read have two zeros beyond each end.
struct ScanJob {
  const std::uint8_t* edges;           // not 0 at an edge
  const std::uint8_t *last, *earlier;  // the lengths in the two rows that were scanned before
  std::uint8_t* lengths;               // 0 where there is no edge; they stop growing at 255
  std::uint8_t* waiting;               // scratch space: one for each pixel
  int* columns;                        // likewise
  int width;
  bool backward;  // right to left
};

// An edge pixel is one longer than the longest of its scanned neighbours, or if it has none, than the
// longest of those that lie one pixel further away.
LPR_KERNEL(scan_lengths, void(const ScanJob& job));

// Turns `forward` into 1 where its sum with `backward` is from `shortest` to `longest`, and 0 elsewhere.
LPR_KERNEL(keep_lengths,
           void(const std::uint8_t* backward, int width, int shortest, int longest, std::uint8_t* forward));

// These take values that are not negative. The total must fit.
LPR_KERNEL(row_total, std::uint32_t(const std::int16_t* values, int count));
LPR_KERNEL(row_maximum, std::int16_t(const std::int16_t* values, int count));

}  // namespace lpr::kernels
