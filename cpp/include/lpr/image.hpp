#pragma once

#include <cstddef>
#include <cstdint>

#include "lpr/export.h"

namespace lpr {

// Borrowed 8-bit pixels. Strides are in bytes and may be negative.
// Grey is (c0 + 2 c1 + c2 + 2) / 4, so RGB and BGR give the same result; a fourth channel is ignored.
struct ImageView {
  const std::uint8_t* data = nullptr;  // first channel of the top left pixel
  int width = 0;
  int height = 0;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t pixel_stride = 1;
  std::ptrdiff_t channel_stride = 0;  // 0 for grey

  const std::uint8_t* row(int y) const { return data + y * row_stride; }

  // The rectangle must lie inside the image.
  ImageView crop(int x, int y, int crop_width, int crop_height) const {
    return {row(y) + x * pixel_stride, crop_width, crop_height, row_stride, pixel_stride, channel_stride};
  }
};

// Of NV12 and I420 only the Y plane is read, which comes first.
enum class PixelFormat { kGrey, kRgb, kBgr, kRgba, kBgra, kNv12, kI420 };

// `stride` is the bytes from a row to the one below it; 0 means that rows are not padded. Throws ImageError.
LPR_API ImageView image_view(const void* data, int width, int height, std::ptrdiff_t stride,
                             PixelFormat format);

}  // namespace lpr
