#pragma once

#include "kernels/dispatch.hpp"

namespace lpr::kernels {

// Central differences, not halved, of the grey levels or with `gamma` of their square roots. Directions are
// in turns from 0 to 1, clockwise from the x axis. Reads one pixel beyond the row on every side, and reads
// and writes up to kMaxVectorBytes more on its right.
LPR_KERNEL(gradient_row, void(const std::uint8_t* row, std::ptrdiff_t stride, int width, bool gamma,
                              float* magnitudes, float* directions));

}  // namespace lpr::kernels
