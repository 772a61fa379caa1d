// The operations of simd.hpp in the vector extension of GCC and Clang, with NEON on arm64. Little-endian.
// Defining LPR_PORTABLE_LANES selects this back end on x86 too, to try a width that the CPU lacks.
#pragma once

#include <cstdint>
#include <cstring>

#if defined(__aarch64__) && !defined(LPR_PORTABLE_LANES)
#define LPR_NEON
#include <arm_neon.h>
#endif

namespace lpr::kernels::LPR_TARGET {
namespace {

#ifdef LPR_PORTABLE_LANES
inline constexpr int kLanes = LPR_PORTABLE_LANES;
#else
inline constexpr int kLanes = 4;
#endif
inline constexpr int kRegisters = 32;

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = std::int32_t __attribute__((vector_size(4 * kLanes)));
using RawShorts = std::int16_t __attribute__((vector_size(4 * kLanes)));
using Bytes = std::uint8_t __attribute__((vector_size(kLanes)));

template <class Vector>
inline Vector load_as(const void* from) {
  Vector result;
  std::memcpy(&result, from, sizeof result);
  return result;
}

inline Floats splat(float value) { return value - Floats{}; }
inline Ints splat(std::int32_t value) { return value - Ints{}; }
inline Floats load(const float* from) { return load_as<Floats>(from); }
inline Ints load_ints(const void* from) { return load_as<Ints>(from); }
inline void store(float* to, Floats a) { std::memcpy(to, &a, sizeof a); }
inline void store(std::int32_t* to, Ints a) { std::memcpy(to, &a, sizeof a); }

inline Floats if_less(Floats a, Floats b, Floats x, Floats y) { return a < b ? x : y; }
inline Floats to_floats(Ints a) { return __builtin_convertvector(a, Floats); }
inline Ints byte_of(Ints words, int i) { return (words >> 8 * i) & 255; }

inline Ints pack_codes(Ints a, Ints b, Ints c, Ints d) {
  const auto code = [](Ints value) { return value < 127 ? value : splat(127); };
  return code(a) | code(b) << 8 | code(c) << 16 | code(d) << 24;
}

struct Shorts {
  RawShorts raw;
};

inline Shorts even_bytes(Ints words) { return {load_as<RawShorts>(&words) & 255}; }
inline Shorts odd_bytes(Ints words) { return even_bytes(words >> 8); }
inline Shorts operator+(Shorts a, Shorts b) { return {a.raw + b.raw}; }
inline Shorts operator-(Shorts a, Shorts b) { return {a.raw - b.raw}; }
inline Shorts operator*(Shorts a, int factor) { return {a.raw * static_cast<std::int16_t>(factor)}; }
inline Shorts abs(Shorts a) { return {a.raw < 0 ? -a.raw : a.raw}; }
inline Ints weigh_shorts(Shorts pairs, int first, int second) {
  const auto words = load_as<Ints>(&pairs);
  return (words & 0xffff) * first + (words >> 16) * second;
}

inline Ints weigh_bytes(Ints sums, Ints bytes, std::int32_t word) {
  for (int i = 0; i < 4; ++i) sums += byte_of(bytes, i) * ((word >> 8 * i) & 255);
  return sums;
}

inline void store_bytes(std::uint8_t* to, Ints a) {
  const Bytes bytes = __builtin_convertvector(a, Bytes);
  std::memcpy(to, &bytes, sizeof bytes);
}

#ifdef LPR_NEON

inline Floats min(Floats a, Floats b) { return vminnmq_f32(a, b); }
inline Floats max(Floats a, Floats b) { return vmaxnmq_f32(a, b); }
inline Floats abs(Floats a) { return vabsq_f32(a); }
inline Floats sqrt(Floats a) { return vsqrtq_f32(a); }
inline Ints to_ints(Floats a) { return vcvtnq_s32_f32(a); }
inline int sum(Ints a) { return vaddvq_s32(a); }

inline Ints dot4(Ints sums, Ints codes, Ints weights) {
  const int8x16_t a = vreinterpretq_s8_s32(codes), b = vreinterpretq_s8_s32(weights);
#ifdef __ARM_FEATURE_DOTPROD
  return vdotq_s32(sums, a, b);
#else
  return vpadalq_s16(sums, vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b)));
#endif
}

inline Ints spread_triples(const std::uint8_t* bytes) {
  const uint8x16_t order = {0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12};
  return vreinterpretq_s32_u8(vqtbl1q_u8(vld1q_u8(bytes), order));
}

inline void blend_pairs(const std::uint8_t* bytes, const std::uint8_t* indices, const std::uint8_t* weights,
                        std::uint8_t* out) {
  const uint8x16_t pairs = vqtbl1q_u8(vld1q_u8(bytes), vld1q_u8(indices)), shares = vld1q_u8(weights);
  const uint16x8_t low = vmull_u8(vget_low_u8(pairs), vget_low_u8(shares));
  vst1_u8(out, vrshrn_n_u16(vpaddq_u16(low, vmull_high_u8(pairs, shares)), 6));
}

#else

inline Floats min(Floats a, Floats b) { return a < b ? a : b; }
inline Floats max(Floats a, Floats b) { return a > b ? a : b; }
inline Floats abs(Floats a) { return max(a, -a); }

inline Floats sqrt(Floats a) {
  for (int i = 0; i < kLanes; ++i) a[i] = __builtin_sqrtf(a[i]);
  return a;
}

inline Ints to_ints(Floats a) {
  constexpr float kNoFraction = 3 << 22;  // floats of this size are whole numbers
  return __builtin_convertvector(a + kNoFraction - kNoFraction, Ints);
}

inline int sum(Ints a) {
  int total = 0;
  for (int i = 0; i < kLanes; ++i) total += a[i];
  return total;
}

inline Ints dot4(Ints sums, Ints codes, Ints weights) {
  for (int i = 0; i < 4; ++i) sums += byte_of(codes, i) * ((byte_of(weights, i) ^ 128) - 128);
  return sums;
}

inline Ints spread_triples(const std::uint8_t* bytes) {
  Ints words{};
  for (int i = 0; i < kLanes; ++i) words[i] = load_as<std::int32_t>(bytes + 3 * i);
  return words;
}

inline void blend_pairs(const std::uint8_t* bytes, const std::uint8_t* indices, const std::uint8_t* weights,
                        std::uint8_t* out) {
  for (int i = 0; i < 16; i += 2) {
    out[i / 2] = (bytes[indices[i]] * weights[i] + bytes[indices[i + 1]] * weights[i + 1] + 32) >> 6;
  }
}

#endif

}  // namespace
}  // namespace lpr::kernels::LPR_TARGET
