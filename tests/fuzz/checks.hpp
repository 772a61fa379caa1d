// What must hold of any result, whatever the input.
#pragma once

#include <cmath>
#include <cstdlib>
#include <cstring>

#include "support.hpp"

inline void check(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "violated: %s\n", what);
  std::abort();
}

// The result of a call that may be refused, but only with a reason.
template <class T, class Function, class... Arguments>
Owned<T> attempt(Function function, Arguments... arguments) {
  T* result;
  const lpr_status status = function(arguments..., &result);
  check((status == LPR_OK) == (result != nullptr), "a call gives a result or fails");
  check(status != LPR_FAILED && status != LPR_OUT_OF_MEMORY, "a failure is typed");
  check(status == LPR_OK || std::strlen(lpr_last_error()) > 0, "a failure has a message");
  return Owned<T>(result);
}

inline void check_plates(const Owned<lpr_plates>& plates) {
  const auto is_probability = [](float value) { return value >= -1e-3f && value <= 1.001f; };
  for (std::size_t i = 0; plates && i < plates->count; ++i) {
    const lpr_plate& plate = plates->items[i];
    check(is_probability(plate.score) && is_probability(plate.text_score), "scores are probabilities");
    for (const lpr_point corner : plate.corners)
      check(std::isfinite(corner.x + corner.y), "corners are finite");
    check(plate.char_count <= std::strlen(plate.text), "each character has one score");
    for (std::size_t k = 0; k < plate.char_count; ++k) {
      check(is_probability(plate.char_scores[k]), "characters' scores are probabilities");
    }
  }
}

// Dark bars on a light plate, in noise of the given strength.
inline std::uint8_t painted(int x, int y, int noise) {
  const unsigned hash = (x * 73856093u ^ y * 19349663u) * 2654435761u >> 24;
  const bool on_plate = x % 64 > 8 && x % 64 < 56 && y % 32 > 8 && y % 32 < 24;
  const bool ink = x % 6 < 2 && y % 32 > 11 && y % 32 < 21;
  return static_cast<std::uint8_t>((on_plate ? ink ? 20 : 200 : 90) + hash * noise / 255);
}
