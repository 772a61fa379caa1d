// The vector operations that kernels need where a plain loop does not vectorise well.
//
// Floats and Ints hold kLanes 32-bit values, and Shorts twice as many of 16 bits. Both back ends define:
//   splat, load, store               unaligned
//   + - * /, min, max, abs, sqrt     on Floats
//   if_less(a, b, x, y)              a < b ? x : y
//   to_floats, to_ints               the latter rounds halves to even, and needs a value within +-2^22
//   byte_of(words, i)                byte i of each lane
//   pack_codes(a, b, c, d)           the four bytes of each lane, from values of 0 to 32,767 cut off at 127
//   even_bytes, odd_bytes            bytes 0 and 2, or 1 and 3, of each lane, as Shorts
//   + - abs, * int                   on Shorts
//   weigh_shorts(pairs, a, b)        a times the first of each lane plus b times the second; none negative
//   store_bytes                      narrows lanes of 0 to 255
//   dot4(sums, codes, weights)       adds to each lane the dot product of its four bytes. Codes are 0 to 127
//                                    and weights -127 to 127, so that no instruction set saturates
//   weigh_bytes(sums, bytes, word)   the same for bytes of 0 to 255, with one word of weights from 0 to 63
//   sum                              over the lanes
//   spread_triples(bytes)            one three-byte pixel in each lane; reads 4 * kLanes bytes
//   blend_pairs                      eight weighted means of two among 16 bytes; each two weights sum to 64
#pragma once

#include <cstdint>
#include <cstring>

#if (defined(__x86_64__) || defined(_M_X64)) && !defined(LPR_PORTABLE_LANES)
#include "kernels/simd_x86.hpp"
#else
#include "kernels/simd_portable.hpp"
#endif

namespace lpr::kernels::LPR_TARGET {
namespace {

inline constexpr int kVectorBytes = 4 * kLanes;

// Four bytes from any address, in every lane.
inline Ints splat_word(const std::uint8_t* bytes) {
  std::int32_t word;
  std::memcpy(&word, bytes, sizeof word);
  return splat(word);
}

// The three steps of half_turns. The first folds a gradient into the octant from 0 to 45 degrees.
inline Floats octant_tangent(Floats gx, Floats gy) {
  const Floats x = abs(gx), y = abs(gy);
  return min(x, y) / max(max(x, y), splat(1e-20f));
}

inline Floats octant_half_turns(Floats tangent) {
  constexpr float kPi = 3.14159265f;
  const Floats square = tangent * tangent;
  const Floats low = splat(-0.3302995f / kPi) * square + splat(0.9998660f / kPi);
  const Floats high =
      (splat(0.0208351f / kPi) * square + splat(-0.0851330f / kPi)) * square + splat(0.1801410f / kPi);
  return (high * (square * square) + low) * tangent;
}

inline Floats unfold_octant(Floats octant, Floats gx, Floats gy) {
  const Floats quadrant = if_less(abs(gx), abs(gy), splat(0.5f) - octant, octant);
  return if_less(gx * gy, splat(0.0f), splat(1.0f) - quadrant, quadrant);
}

// The direction of a gradient, without its sign, in half turns: 0 to 1. The error is below 1.2e-5 radians.
inline Floats half_turns(Floats gx, Floats gy) {
  return unfold_octant(octant_half_turns(octant_tangent(gx, gy)), gx, gy);
}

}  // namespace
}  // namespace lpr::kernels::LPR_TARGET
