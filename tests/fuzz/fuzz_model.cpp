// The input is a model file. Whatever is accepted of it must also run.
#include "checks.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto model = attempt<lpr_model>(lpr_model_from_memory, data, size);
  if (!model) return 0;
  constexpr int kWidth = 64, kHeight = 32;
  std::vector<std::uint8_t> pixels(kWidth * kHeight);
  for (int i = 0; i < kWidth * kHeight; ++i) pixels[i] = painted(i % kWidth, i / kWidth, 40);
  const lpr_image image{pixels.data(), kWidth, kHeight, 0, LPR_GREY};

  for (const int method : {LPR_CASCADE, LPR_DENSE, LPR_EDGES}) {
    const lpr_detector_options options{method, model.get(), 44, 48, 1e-9f, 1};
    if (const auto detector = attempt<lpr_detector>(lpr_detector_new, &options)) {
      check_plates(attempt<lpr_plates>(lpr_detect, detector.get(), &image, nullptr));
    }
  }
  const lpr_reader_options options{nullptr, "@#?", model.get(), nullptr};
  if (const auto reader = attempt<lpr_reader>(lpr_reader_new, &options)) {
    check_plates(attempt<lpr_plates>(lpr_read_crop, reader.get(), &image));
  }
  return 0;
}
