#include "kernels/correlate.hpp"

#include "kernels/simd.hpp"

namespace lpr::kernels::LPR_TARGET {
namespace {

// Several windows share each load of the weights.
template <int Windows>
void correlate_some(const WindowJob& job, const std::int32_t* offsets, std::int32_t* sums) {
  Ints totals[Windows];
  const std::uint8_t* windows[Windows];
  for (int w = 0; w < Windows; ++w) {
    totals[w] = splat(0);
    windows[w] = job.codes + offsets[w];
  }
  for (int row = 0; row < job.rows; ++row) {
    const std::int8_t* weights = job.weights + row * job.weight_stride;
    const std::ptrdiff_t start = row * job.row_stride;
    for (int i = 0; i < job.row_length; i += kVectorBytes) {
      const Ints some = load_ints(weights + i);
      for (int w = 0; w < Windows; ++w) totals[w] = dot4(totals[w], load_ints(windows[w] + start + i), some);
    }
  }
  for (int w = 0; w < Windows; ++w) sums[w] = sum(totals[w]);
}

constexpr int kGroupVectors = kFilterGroup / kLanes;
// Half of the registers hold sums; more than eight positions would run out of address registers.
constexpr int kTilePositions = kRegisters / 2 / kGroupVectors < 8 ? kRegisters / 2 / kGroupVectors : 8;

inline Ints to_code(Floats value) { return to_ints(min(max(value, splat(0.0f)), splat(127.0f))); }

template <int Positions>
void correlate_tile(const LayerJob& job, int group, const int* inputs, const int* outputs) {
  Ints totals[Positions][kGroupVectors];
  const std::uint8_t* codes[Positions];
  for (int p = 0; p < Positions; ++p) {
    codes[p] = job.codes + inputs[p];
    for (Ints& total : totals[p]) total = splat(0);
  }
  const std::int8_t* weights = job.weights + std::ptrdiff_t{group} * job.rows * job.row_length;
  for (int row = 0; row < job.rows; ++row) {
    const std::ptrdiff_t start = row * job.row_stride, end = start + job.row_length;
    for (std::ptrdiff_t i = start; i < end; i += 4, weights += 4 * kFilterGroup) {
      Ints some[kGroupVectors];
      for (int v = 0; v < kGroupVectors; ++v) some[v] = load_ints(weights + v * kVectorBytes);
      for (int p = 0; p < Positions; ++p) {
        const Ints four = splat_word(codes[p] + i);
        for (int v = 0; v < kGroupVectors; ++v) totals[p][v] = dot4(totals[p][v], four, some[v]);
      }
    }
  }
  const float *scale = job.scale + group, *bias = job.bias + group;
  const auto value = [&](int p, int v) {
    return to_floats(totals[p][v]) * load(scale + v * kLanes) + load(bias + v * kLanes);
  };
  if (std::uint8_t* out = job.out_codes) {
    for (int p = 0; p < Positions; ++p) {
      for (int v = 0; v < kGroupVectors; ++v)
        store_bytes(out + outputs[p] + group + v * kLanes, to_code(value(p, v)));
    }
  } else {
    for (int p = 0; p < Positions; ++p) {
      for (int v = 0; v < kGroupVectors; ++v)
        store(job.out_values + outputs[p] + group + v * kLanes, value(p, v));
    }
  }
}

}  // namespace

void correlate_windows(const WindowJob& job, const std::int32_t* offsets, int count, std::int32_t* sums) {
  int i = 0;
  for (; i + 4 <= count; i += 4) correlate_some<4>(job, offsets + i, sums + i);
  for (; i < count; ++i) correlate_some<1>(job, offsets + i, sums + i);
}

void correlate_layer(const LayerJob& job) {
  // One group of filters stays in the first-level cache while it visits every position.
  for (int group = 0; group < job.filters; group += kFilterGroup) {
    int inputs[kTilePositions], outputs[kTilePositions], waiting = 0;
    for (int y = 0; y < job.height; ++y) {
      for (int x = 0; x < job.width; ++x) {
        inputs[waiting] = y * job.step_y + x * job.step_x;
        outputs[waiting] = y * job.out_row_stride + x * job.filters;
        if (++waiting == kTilePositions) {
          correlate_tile<kTilePositions>(job, group, inputs, outputs);
          waiting = 0;
        }
      }
    }
    for (int i = 0; i < waiting; ++i) correlate_tile<1>(job, group, inputs + i, outputs + i);
  }
}

void standardise(const float* samples, int count, std::uint8_t* codes) {
  // Sixteen running sums whatever the vector width, so that every target rounds alike.
  constexpr int kSums = 16;
  const auto mean_of = [&](auto term) {
    Floats sums[kSums / kLanes];
    for (Floats& some : sums) some = splat(0.0f);
    int i = 0;
    for (; i + kSums <= count; i += kSums) {
      for (int v = 0; v < kSums / kLanes; ++v) sums[v] = sums[v] + term(load(samples + i + v * kLanes));
    }
    float parts[kSums], total = 0;
    for (int v = 0; v < kSums / kLanes; ++v) store(parts + v * kLanes, sums[v]);
    for (const float part : parts) total += part;
    for (; i < count; ++i) {
      store(parts, term(splat(samples[i])));
      total += parts[0];
    }
    return splat(total / static_cast<float>(count));
  };
  const Floats mean = mean_of([](Floats sample) { return sample; });
  const Floats variance = mean_of([&](Floats sample) { return (sample - mean) * (sample - mean); });
  const Floats gain = splat(24.0f) / (sqrt(variance) + splat(1.0f));
  for (int i = 0; i < count; i += kLanes)
    store_bytes(codes + i, to_code((load(samples + i) - mean) * gain + splat(64.0f)));
}

}  // namespace lpr::kernels::LPR_TARGET
