// The operations of simd.hpp in SSE2, AVX2, and AVX-512 with VNNI.
#pragma once

// GCC 12 warns about its own AVX-512 header (bug 105593).
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>

#include <cstdint>
#include <cstring>

namespace lpr::kernels::LPR_TARGET {
namespace {

#if defined(__AVX512F__)
#define LPR_MM(operation) _mm512_##operation
#define LPR_MM_BITS(operation) _mm512_##operation##_si512
using RawFloats = __m512;
using RawInts = __m512i;
#elif defined(__AVX2__)
#define LPR_MM(operation) _mm256_##operation
#define LPR_MM_BITS(operation) _mm256_##operation##_si256
using RawFloats = __m256;
using RawInts = __m256i;
#else
#define LPR_MM(operation) _mm_##operation
#define LPR_MM_BITS(operation) _mm_##operation##_si128
using RawFloats = __m128;
using RawInts = __m128i;
#endif

inline constexpr int kLanes = sizeof(RawFloats) / 4;
inline constexpr int kRegisters = kLanes == 16 ? 32 : 16;

struct Floats {
  RawFloats raw;
};
struct Ints {
  RawInts raw;
};
struct Shorts {
  RawInts raw;
};

inline Floats splat(float value) { return {LPR_MM(set1_ps)(value)}; }
inline Ints splat(std::int32_t value) { return {LPR_MM(set1_epi32)(value)}; }
inline Floats load(const float* from) { return {LPR_MM(loadu_ps)(from)}; }
inline Ints load_ints(const void* from) { return {LPR_MM_BITS(loadu)(static_cast<const RawInts*>(from))}; }
inline void store(float* to, Floats a) { LPR_MM(storeu_ps)(to, a.raw); }
inline void store(std::int32_t* to, Ints a) { LPR_MM_BITS(storeu)(reinterpret_cast<RawInts*>(to), a.raw); }

inline Floats operator+(Floats a, Floats b) { return {LPR_MM(add_ps)(a.raw, b.raw)}; }
inline Floats operator-(Floats a, Floats b) { return {LPR_MM(sub_ps)(a.raw, b.raw)}; }
inline Floats operator*(Floats a, Floats b) { return {LPR_MM(mul_ps)(a.raw, b.raw)}; }
inline Floats operator/(Floats a, Floats b) { return {LPR_MM(div_ps)(a.raw, b.raw)}; }
inline Ints operator+(Ints a, Ints b) { return {LPR_MM(add_epi32)(a.raw, b.raw)}; }
inline Ints operator>>(Ints a, int bits) { return {LPR_MM(srai_epi32)(a.raw, bits)}; }
inline Floats min(Floats a, Floats b) { return {LPR_MM(min_ps)(a.raw, b.raw)}; }
inline Floats max(Floats a, Floats b) { return {LPR_MM(max_ps)(a.raw, b.raw)}; }
inline Floats abs(Floats a) { return {LPR_MM(andnot_ps)(splat(-0.0f).raw, a.raw)}; }
inline Floats sqrt(Floats a) { return {LPR_MM(sqrt_ps)(a.raw)}; }
inline Floats to_floats(Ints a) { return {LPR_MM(cvtepi32_ps)(a.raw)}; }
inline Ints to_ints(Floats a) { return {LPR_MM(cvtps_epi32)(a.raw)}; }

inline Ints byte_of(Ints words, int i) { return {LPR_MM_BITS (and)((words >> 8 * i).raw, splat(255).raw)}; }
inline Ints pack_codes(Ints a, Ints b, Ints c, Ints d) {
  const auto pair = [](Ints low, Ints high) {
    const RawInts both = LPR_MM_BITS(or)(low.raw, LPR_MM(slli_epi32)(high.raw, 16));
    return LPR_MM(min_epi16)(both, LPR_MM(set1_epi16)(127));
  };
  return {LPR_MM_BITS(or)(pair(a, c), LPR_MM(slli_epi32)(pair(b, d), 8))};
}

inline Shorts even_bytes(Ints words) { return {LPR_MM_BITS (and)(words.raw, LPR_MM(set1_epi16)(255))}; }
inline Shorts odd_bytes(Ints words) { return {LPR_MM(srli_epi16)(words.raw, 8)}; }
inline Shorts operator+(Shorts a, Shorts b) { return {LPR_MM(add_epi16)(a.raw, b.raw)}; }
inline Shorts operator-(Shorts a, Shorts b) { return {LPR_MM(sub_epi16)(a.raw, b.raw)}; }
inline Shorts operator*(Shorts a, int factor) {
  return {LPR_MM(mullo_epi16)(a.raw, LPR_MM(set1_epi16)(static_cast<short>(factor)))};
}
inline Ints weigh_shorts(Shorts pairs, int first, int second) {
  return {LPR_MM(madd_epi16)(pairs.raw, splat(first | second << 16).raw)};
}
#ifdef __AVX2__
inline Shorts abs(Shorts a) { return {LPR_MM(abs_epi16)(a.raw)}; }
#else
inline Shorts abs(Shorts a) { return {_mm_max_epi16(a.raw, (Shorts{} - a).raw)}; }
#endif

inline int sum(__m128i a) {
  a = _mm_add_epi32(a, _mm_shuffle_epi32(a, 0x4e));
  return _mm_cvtsi128_si32(_mm_add_epi32(a, _mm_shuffle_epi32(a, 0xb1)));
}

inline __m128i triple_order() { return _mm_setr_epi8(0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12); }

#if defined(__AVX512F__)

inline Floats if_less(Floats a, Floats b, Floats x, Floats y) {
  return {_mm512_mask_blend_ps(_mm512_cmp_ps_mask(a.raw, b.raw, _CMP_LT_OQ), y.raw, x.raw)};
}
inline void store_bytes(std::uint8_t* to, Ints a) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_cvtepi32_epi8(a.raw));
}
inline Ints dot4(Ints sums, Ints codes, Ints weights) {
  return {_mm512_dpbusd_epi32(sums.raw, codes.raw, weights.raw)};
}
inline int sum(Ints a) { return _mm512_reduce_add_epi32(a.raw); }
inline Ints spread_triples(const std::uint8_t* bytes) {
  const __m512i words = _mm512_setr_epi32(0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12);
  return {_mm512_shuffle_epi8(_mm512_permutexvar_epi32(words, load_ints(bytes).raw),
                              _mm512_broadcast_i32x4(triple_order()))};
}

#elif defined(__AVX2__)

inline Floats if_less(Floats a, Floats b, Floats x, Floats y) {
  return {_mm256_blendv_ps(y.raw, x.raw, _mm256_cmp_ps(a.raw, b.raw, _CMP_LT_OQ))};
}
inline void store_bytes(std::uint8_t* to, Ints a) {
  const __m128i shorts = _mm_packs_epi32(_mm256_castsi256_si128(a.raw), _mm256_extracti128_si256(a.raw, 1));
  _mm_storel_epi64(reinterpret_cast<__m128i*>(to), _mm_packus_epi16(shorts, shorts));
}
inline Ints dot4(Ints sums, Ints codes, Ints weights) {
  const __m256i pairs = _mm256_maddubs_epi16(codes.raw, weights.raw);
  return {_mm256_add_epi32(sums.raw, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))};
}
inline int sum(Ints a) {
  return sum(_mm_add_epi32(_mm256_castsi256_si128(a.raw), _mm256_extracti128_si256(a.raw, 1)));
}
inline Ints spread_triples(const std::uint8_t* bytes) {
  const __m256i words = _mm256_setr_epi32(0, 1, 2, 3, 3, 4, 5, 6);
  return {_mm256_shuffle_epi8(_mm256_permutevar8x32_epi32(load_ints(bytes).raw, words),
                              _mm256_broadcastsi128_si256(triple_order()))};
}

#else

inline Floats if_less(Floats a, Floats b, Floats x, Floats y) {
  const __m128 less = _mm_cmplt_ps(a.raw, b.raw);
  return {_mm_or_ps(_mm_and_ps(less, x.raw), _mm_andnot_ps(less, y.raw))};
}
inline void store_bytes(std::uint8_t* to, Ints a) {
  const __m128i shorts = _mm_packs_epi32(a.raw, a.raw);
  const int word = _mm_cvtsi128_si32(_mm_packus_epi16(shorts, shorts));
  std::memcpy(to, &word, sizeof word);
}
inline Ints dot4(Ints sums, Ints codes, Ints weights) {
  const __m128i even = _mm_madd_epi16(_mm_and_si128(codes.raw, _mm_set1_epi16(255)),
                                      _mm_srai_epi16(_mm_slli_epi16(weights.raw, 8), 8));
  const __m128i odd = _mm_madd_epi16(_mm_srli_epi16(codes.raw, 8), _mm_srai_epi16(weights.raw, 8));
  return {_mm_add_epi32(sums.raw, _mm_add_epi32(even, odd))};
}
inline int sum(Ints a) { return sum(a.raw); }
inline Ints spread_triples(const std::uint8_t* bytes) {
  const __m128i all = load_ints(bytes).raw;
  return {_mm_unpacklo_epi64(_mm_unpacklo_epi32(all, _mm_srli_si128(all, 3)),
                             _mm_unpacklo_epi32(_mm_srli_si128(all, 6), _mm_srli_si128(all, 9)))};
}

#endif

inline Ints weigh_bytes(Ints sums, Ints bytes, std::int32_t word) { return dot4(sums, bytes, splat(word)); }

inline void blend_pairs(const std::uint8_t* bytes, const std::uint8_t* indices, const std::uint8_t* weights,
                        std::uint8_t* out) {
  const auto load16 = [](const std::uint8_t* from) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
  };
#ifdef __AVX2__
  const __m128i sums = _mm_maddubs_epi16(_mm_shuffle_epi8(load16(bytes), load16(indices)), load16(weights));
#else
  // SSE2 has no byte shuffle, but the two bytes of a pair are neighbours.
  const auto pair = [&](int i) {
    short both;
    std::memcpy(&both, bytes + indices[2 * i], sizeof both);
    return both;
  };
  const __m128i pairs =
      _mm_setr_epi16(pair(0), pair(1), pair(2), pair(3), pair(4), pair(5), pair(6), pair(7));
  const __m128i shares = load16(weights), low = _mm_set1_epi16(255);
  const __m128i sums = _mm_add_epi16(_mm_mullo_epi16(_mm_and_si128(pairs, low), _mm_and_si128(shares, low)),
                                     _mm_mullo_epi16(_mm_srli_epi16(pairs, 8), _mm_srli_epi16(shares, 8)));
#endif
  const __m128i means = _mm_srli_epi16(_mm_add_epi16(sums, _mm_set1_epi16(32)), 6);
  _mm_storel_epi64(reinterpret_cast<__m128i*>(out), _mm_packus_epi16(means, means));
}

#undef LPR_MM
#undef LPR_MM_BITS

}  // namespace
}  // namespace lpr::kernels::LPR_TARGET
