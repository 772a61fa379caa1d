#include "kernels/pixels.hpp"

#include "kernels/simd.hpp"

namespace lpr::kernels::LPR_TARGET {
namespace {

// Samples are interpolated some hundreds at a time, so that no pass waits for the stores of the one before.
struct Places {
  static constexpr int kMost = 512;
  float across[kMost] = {}, below[kMost] = {};
};

// Replaces positions on an axis of `size` pixels with their fractions past the indices that it writes.
void split(float* positions, int count, int size, std::int32_t* indices) {
  const Floats end = splat(static_cast<float>(size - 1)), last = max(end - splat(1.0f), splat(0.0f));
  for (int i = 0; i < count; i += kLanes) {
    const Floats position = min(max(load(positions + i), splat(0.0f)), end);  // also removes NaN
    const Ints whole = to_ints(min(position - splat(0.5f), last));
    store(indices + i, whole);
    store(positions + i, position - to_floats(whole));
  }
}

void interpolate(const WarpJob& job, Places& places, int count, float* samples) {
  std::int32_t columns[Places::kMost], rows[Places::kMost];
  split(places.across, count, job.source_width, columns);
  split(places.below, count, job.source_height, rows);

  // A source one pixel wide or high is its own neighbour.
  const std::uint8_t* source = job.source;
  const std::ptrdiff_t stride = job.stride, down = job.source_height > 1 ? stride : 0;
  const auto gather = [&](auto pair_at) {
    for (int i = 0; i < count; ++i) {
      const std::uint8_t* pixel = source + rows[i] * stride + columns[i];
      columns[i] = static_cast<std::int32_t>(pair_at(pixel) | pair_at(pixel + down) << 16);
    }
  };
  if (job.source_width > 1) {
    gather([](const std::uint8_t* pixel) -> std::uint32_t { return pixel[0] | pixel[1] << 8; });
  } else {
    gather([](const std::uint8_t* pixel) -> std::uint32_t { return pixel[0]; });
  }

  for (int i = 0; i < count; i += kLanes) {
    const Ints words = load_ints(columns + i);
    const auto blend = [](Floats a, Floats b, Floats share) { return a + (b - a) * share; };
    const auto corner = [&](int which) { return to_floats(byte_of(words, which)); };
    const Floats top = blend(corner(0), corner(1), load(places.across + i));
    const Floats bottom = blend(corner(2), corner(3), load(places.across + i));
    store(samples + i, blend(top, bottom, load(places.below + i)));
  }
}

}  // namespace

void grey_row(const std::uint8_t* pixels, std::ptrdiff_t pixel_stride, std::ptrdiff_t channel_stride,
              int width, std::uint8_t* grey) {
  const std::uint8_t* lowest = channel_stride < 0 ? pixels + 2 * channel_stride : pixels;
  const bool packed = channel_stride == 1 || channel_stride == -1;
  const auto weigh = [](Ints words) { return weigh_bytes(splat(2), words, 0x00010201) >> 2; };
  int x = 0;
  if (packed && pixel_stride == 3) {
    for (; 3 * x + kVectorBytes <= 3 * width; x += kLanes)
      store_bytes(grey + x, weigh(spread_triples(lowest + 3 * x)));
  } else if (packed && pixel_stride == 4) {
    for (; x + kLanes < width; x += kLanes) store_bytes(grey + x, weigh(load_ints(lowest + 4 * x)));
  }
  for (; x < width; ++x) {
    const std::uint8_t* pixel = pixels + x * pixel_stride;
    grey[x] = static_cast<std::uint8_t>(
        (pixel[0] + 2 * pixel[channel_stride] + pixel[2 * channel_stride] + 2) >> 2);
  }
}

void halve_rows(const std::uint8_t* upper, const std::uint8_t* lower, int width,
                std::uint8_t* __restrict half) {
  for (int x = 0; x < width / 2; ++x) {
    std::uint16_t above, below;
    std::memcpy(&above, upper + 2 * x, 2);
    std::memcpy(&below, lower + 2 * x, 2);
    const auto total =
        static_cast<std::uint16_t>((above & 255) + (above >> 8) + (below & 255) + (below >> 8) + 2);
    half[x] = static_cast<std::uint8_t>(total >> 2);
  }
  if (width % 2) half[width / 2] = static_cast<std::uint8_t>((upper[width - 1] + lower[width - 1] + 1) >> 1);
}

void blend_rows(const std::uint8_t* upper, const std::uint8_t* lower, int lower_weight, int width,
                std::uint8_t* __restrict blend) {
  const auto below = static_cast<std::uint16_t>(lower_weight);
  const auto above = static_cast<std::uint16_t>(kSubpixels - lower_weight);
  for (int x = 0; x < width; ++x) {
    const auto total = static_cast<std::uint16_t>(upper[x] * above + lower[x] * below + kSubpixels / 2);
    blend[x] = static_cast<std::uint8_t>(total / kSubpixels);
  }
}

void blend_columns(const std::uint8_t* row, const ColumnTaps* taps, int count, std::uint8_t* blend) {
  for (int i = 0; i < count; ++i)
    blend_pairs(row + taps[i].first, taps[i].indices, taps[i].weights, blend + 8 * i);
}

void warp(const WarpJob& job, float* samples) {
  constexpr int kRun = 64;
  constexpr float kRamp[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const float* h = job.homography;
  Places places;
  int count = 0;
  for (int row = 0; row < job.height; ++row) {
    const auto y = static_cast<float>(row);
    for (int start = 0; start < job.width; start += kRun) {
      const int run = job.width - start < kRun ? job.width - start : kRun;
      for (int i = 0; i < run; i += kLanes) {
        const Floats x = load(kRamp) + splat(static_cast<float>(start + i));
        const Floats scale = splat(1.0f) / (x * splat(h[6]) + splat(y * h[7] + h[8]));
        store(places.across + count + i, (x * splat(h[0]) + splat(y * h[1] + h[2])) * scale);
        store(places.below + count + i, (x * splat(h[3]) + splat(y * h[4] + h[5])) * scale);
      }
      count += run;
      if (count > Places::kMost - kRun) {
        interpolate(job, places, count, samples);
        samples += count;
        count = 0;
      }
    }
  }
  interpolate(job, places, count, samples);
}

}  // namespace lpr::kernels::LPR_TARGET
