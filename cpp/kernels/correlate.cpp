#include "kernels/correlate.hpp"

#include "kernels/simd.hpp"

namespace lpr::kernels::LPR_TARGET {
namespace {

// Loads are the limit, since a window's codes are not aligned. So windows share each load of the weights,
// and filters each load of the codes.
template <int Windows, int Filters>
void correlate_some(const WindowJob& job, int first_filter, const std::int32_t* offsets, std::int32_t* sums) {
  Ints totals[Windows][Filters];
  const std::uint8_t* windows[Windows];
  for (int w = 0; w < Windows; ++w) {
    windows[w] = job.codes + offsets[w];
    for (Ints& total : totals[w]) total = splat(0);
  }
  const int filter_size = job.rows * job.weight_stride;
  for (int row = 0; row < job.rows; ++row) {
    const std::int8_t* weights = job.weights + first_filter * filter_size + row * job.weight_stride;
    const std::ptrdiff_t start = row * job.row_stride;
    for (int i = 0; i < job.row_length; i += kVectorBytes) {
      Ints some[Filters];
      for (int f = 0; f < Filters; ++f) some[f] = load_ints(weights + f * filter_size + i);
      for (int w = 0; w < Windows; ++w) {
        const Ints codes = load_ints(windows[w] + start + i);
        for (int f = 0; f < Filters; ++f) totals[w][f] = dot4(totals[w][f], codes, some[f]);
      }
    }
  }
  for (int w = 0; w < Windows; ++w) {
    for (int f = 0; f < Filters; ++f) sums[w * job.filters + first_filter + f] = sum(totals[w][f]);
  }
}

template <int Filters>
void correlate_filters(const WindowJob& job, int first_filter, const std::int32_t* offsets, int count,
                       std::int32_t* sums) {
  constexpr int kWindows = kRegisters / 2 / Filters < 4 ? kRegisters / 2 / Filters : 4;
  int i = 0;
  for (; i + kWindows <= count; i += kWindows) {
    correlate_some<kWindows, Filters>(job, first_filter, offsets + i, sums + i * job.filters);
  }
  for (; i < count; ++i) correlate_some<1, Filters>(job, first_filter, offsets + i, sums + i * job.filters);
}

constexpr int kGroupVectors = kFilterGroup / kLanes;

inline Ints to_code(Floats value) { return to_ints(min(max(value, splat(0.0f)), splat(127.0f))); }

template <int Positions, int Groups>
void correlate_tile(const LayerJob& job, int first_filter, const int* inputs, const int* outputs) {
  constexpr int kVectors = Groups * kGroupVectors;
  Ints totals[Positions][kVectors];
  const std::uint8_t* codes[Positions];
  for (int p = 0; p < Positions; ++p) {
    codes[p] = job.codes + inputs[p];
    for (Ints& total : totals[p]) total = splat(0);
  }
  const std::ptrdiff_t filter_size = job.rows * job.row_length;
  const std::int8_t* weights = job.weights + first_filter * filter_size;
  for (int row = 0; row < job.rows; ++row) {
    const std::ptrdiff_t start = row * job.row_stride, end = start + job.row_length;
    for (std::ptrdiff_t i = start; i < end; i += 4, weights += 4 * kFilterGroup) {
      Ints some[kVectors];
      for (int v = 0; v < kVectors; ++v) {
        some[v] = load_ints(weights + v / kGroupVectors * kFilterGroup * filter_size +
                            v % kGroupVectors * kVectorBytes);
      }
      for (int p = 0; p < Positions; ++p) {
        const Ints four = splat_word(codes[p] + i);
        for (int v = 0; v < kVectors; ++v) totals[p][v] = dot4(totals[p][v], four, some[v]);
      }
    }
  }
  const float *scale = job.scale + first_filter, *bias = job.bias + first_filter;
  const auto value = [&](int p, int v) {
    return to_floats(totals[p][v]) * load(scale + v * kLanes) + load(bias + v * kLanes);
  };
  if (std::uint8_t* out = job.out_codes) {
    for (int p = 0; p < Positions; ++p) {
      for (int v = 0; v < kVectors; ++v)
        store_bytes(out + outputs[p] + first_filter + v * kLanes, to_code(value(p, v)));
    }
  } else {
    for (int p = 0; p < Positions; ++p) {
      for (int v = 0; v < kVectors; ++v)
        store(job.out_values + outputs[p] + first_filter + v * kLanes, value(p, v));
    }
  }
}

// These filters stay in the first-level cache while they visit every position.
template <int Groups>
void correlate_groups(const LayerJob& job, int first_filter) {
  // Half of the registers hold sums; more than eight positions would run out of address registers.
  constexpr int kFitting = kRegisters / 2 / (Groups * kGroupVectors),
                kPositions = kFitting < 8 ? kFitting : 8;
  int inputs[kPositions], outputs[kPositions], waiting = 0;
  for (int y = 0; y < job.height; ++y) {
    for (int x = 0; x < job.width; ++x) {
      inputs[waiting] = y * job.step_y + x * job.step_x;
      outputs[waiting] = y * job.out_row_stride + x * job.filters;
      if (++waiting == kPositions) {
        correlate_tile<kPositions, Groups>(job, first_filter, inputs, outputs);
        waiting = 0;
      }
    }
  }
  int i = 0;
  if constexpr (kPositions > 4) {
    for (; i + 4 <= waiting; i += 4) correlate_tile<4, Groups>(job, first_filter, inputs + i, outputs + i);
  }
  for (; i < waiting; ++i) correlate_tile<1, Groups>(job, first_filter, inputs + i, outputs + i);
}

}  // namespace

void correlate_windows(const WindowJob& job, const std::int32_t* offsets, int count, std::int32_t* sums) {
  int filter = 0;
  for (; filter + 4 <= job.filters; filter += 4) correlate_filters<4>(job, filter, offsets, count, sums);
  for (; filter + 2 <= job.filters; filter += 2) correlate_filters<2>(job, filter, offsets, count, sums);
  if (filter < job.filters) correlate_filters<1>(job, filter, offsets, count, sums);
}

void correlate_layer(const LayerJob& job) {
  int filter = 0;
  // A group that fills only one vector would leave each load of the codes a single use.
  if constexpr (kGroupVectors == 1) {
    for (; filter + 2 * kFilterGroup <= job.filters; filter += 2 * kFilterGroup)
      correlate_groups<2>(job, filter);
  }
  for (; filter < job.filters; filter += kFilterGroup) correlate_groups<1>(job, filter);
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
