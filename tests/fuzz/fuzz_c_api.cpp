// The input chooses an image, options and a call. Only the promise that C cannot check is kept: the pixels
// that an accepted image describes exist.
#include <fuzzer/FuzzedDataProvider.h>

#include <optional>

#include "checks.hpp"

namespace {

class Choices : public FuzzedDataProvider {
 public:
  using FuzzedDataProvider::FuzzedDataProvider;

  int between(int least, int most) { return ConsumeIntegralInRange(least, most); }

  // Mostly a sensible number, and sometimes any bits at all.
  float number(int least, int most) {
    if (between(0, 7) < 7) return static_cast<float>(between(4 * least, 4 * most)) / 4;
    const auto bits = ConsumeIntegral<std::uint32_t>();
    float value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }

  std::optional<std::string> text() {
    return ConsumeBool() ? std::optional(ConsumeRandomLengthString(100)) : std::nullopt;
  }
};

// `bytes` ends where the last row does, so that the sanitizer sees any read past it.
lpr_image choose_image(Choices& choices, std::vector<std::uint8_t>& bytes) {
  const int width = choices.between(-1, 140), height = choices.between(-1, 70);
  const int format = choices.between(-1, LPR_I420 + 1), padding = choices.between(-1, 9);
  const int channels = format == LPR_RGB || format == LPR_BGR     ? 3
                       : format == LPR_RGBA || format == LPR_BGRA ? 4
                                                                  : 1;
  const int row = std::max(width, 1) * channels, rows = std::max(height, 1), noise = choices.between(0, 255);
  const int stride = row + padding, kept = std::max(stride, row);
  bytes.resize((rows - 1) * kept + row);
  for (int i = 0; i < static_cast<int>(bytes.size()); ++i)
    bytes[i] = painted(i % kept / channels, i / kept, noise);
  if (choices.ConsumeBool()) return {&bytes[(rows - 1) * kept], width, height, -stride, format};
  return {bytes.data(), width, height, stride, format};
}

Owned<lpr_detector> choose_detector(Choices& choices) {
  lpr_detector_options options{};
  options.method = choices.between(-1, LPR_EDGES + 1);
  if (choices.ConsumeBool()) options.min_width = choices.number(10, 150);
  if (choices.ConsumeBool()) options.max_width = choices.number(10, 150);
  if (choices.ConsumeBool()) options.threshold = choices.number(0, 8) / 8;
  options.threads = choices.between(-1, 2);
  return attempt<lpr_detector>(lpr_detector_new, &options);
}

Owned<lpr_reader> choose_reader(Choices& choices) {
  const auto country = choices.text(), pattern = choices.text(), formats = choices.text();
  const auto pointer = [](const std::optional<std::string>& text) { return text ? text->c_str() : nullptr; };
  const lpr_reader_options options{pointer(country), pointer(pattern), nullptr, pointer(formats)};
  return attempt<lpr_reader>(lpr_reader_new, &options);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Choices choices(data, size);
  const int call = choices.between(0, 3);
  std::vector<std::uint8_t> bytes;
  const lpr_image image = choose_image(choices, bytes);
  lpr_plate given{};
  for (lpr_point& corner : given.corners) corner = {choices.number(-50, 200), choices.number(-50, 100)};
  const lpr_box box{given.corners[0].x, given.corners[0].y, given.corners[2].x, given.corners[2].y};
  const lpr_box* region = choices.ConsumeBool() ? &box : nullptr;
  // A detector or reader that was refused goes on as NULL.
  const auto detector = call < 2 ? choose_detector(choices) : nullptr;
  const auto reader = call > 0 ? choose_reader(choices) : nullptr;
  const lpr_plates found{&given, 1};

  if (call == 0) check_plates(attempt<lpr_plates>(lpr_detect, detector.get(), &image, region));
  if (call == 1) check_plates(attempt<lpr_plates>(lpr_find, reader.get(), &image, detector.get(), region));
  if (call == 2) check_plates(attempt<lpr_plates>(lpr_read, reader.get(), &image, &found));
  if (call == 3) check_plates(attempt<lpr_plates>(lpr_read_crop, reader.get(), &image));
  return 0;
}
