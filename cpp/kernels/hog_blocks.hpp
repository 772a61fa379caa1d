// The end of both R-HOG kernels: L2-Hys, and storing blocks that are held one in each lane.
#pragma once

#include "kernels/hog.hpp"
#include "kernels/simd.hpp"

namespace lpr::kernels::LPR_TARGET {
namespace {

// Clips the `depth` values of a block at 0.2 of `norm`, which spares a pass to divide by it, and returns
// their new norm.
inline Floats clip_block(Floats* block, int depth, Floats norm) {
  const Floats ceiling = norm * splat(0.2f);
  Floats energy = splat(0.0f);
  for (int i = 0; i < depth; i += 2) {
    block[i] = min(block[i], ceiling);
    block[i + 1] = min(block[i + 1], ceiling);
    energy = energy + (block[i] * block[i] + block[i + 1] * block[i + 1]);
  }
  return sqrt(energy);
}

// Writes the first `count` lanes one after another.
template <class Word>
void transpose(const Word (*words)[kLanes], int depth, int count, void* out) {
  const auto put = [&](const void* from, int lane, int i, int size) {
    std::memcpy(static_cast<char*>(out) + 4 * (lane * depth + i), from, size);
  };
  for (int lane = 0; lane < kLanes && lane < count; ++lane) {
    int i = 0;
    for (; i + 4 <= depth; i += 4) {
      const Word four[] = {words[i][lane], words[i + 1][lane], words[i + 2][lane], words[i + 3][lane]};
      put(four, lane, i, sizeof four);
    }
    for (; i < depth; ++i) put(&words[i][lane], lane, i, 4);
  }
}

inline void store_values(const Floats* block, int depth, Floats gain, int count, float* out) {
  float values[4 * kMaxHogBins][kLanes];
  for (int i = 0; i < depth; ++i) store(values[i], block[i] * gain);
  transpose(values, depth, count, out);
}

inline void store_codes(const Floats* block, int depth, Floats gain, int count, std::uint8_t* out) {
  std::int32_t words[kMaxHogBins][kLanes];
  gain = gain * splat(kHogCodeScale);
  for (int word = 0; word < depth / 4; ++word) {
    const auto code = [&](int i) { return to_ints(block[4 * word + i] * gain); };
    store(words[word], pack_codes(code(0), code(1), code(2), code(3)));
  }
  transpose(words, depth / 4, count, out);
}

}  // namespace
}  // namespace lpr::kernels::LPR_TARGET
