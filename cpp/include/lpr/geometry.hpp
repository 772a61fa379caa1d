// Coordinates are continuous, x to the right and y down: pixel (0, 0) covers [0, 1) x [0, 1).
#pragma once

#include <array>

namespace lpr {

struct Point {
  float x = 0, y = 0;
};

struct Box {
  float x1 = 0, y1 = 0, x2 = 0, y2 = 0;

  float width() const { return x2 - x1; }
  float height() const { return y2 - y1; }
};

// Clockwise from the top left.
using Quad = std::array<Point, 4>;

}  // namespace lpr
