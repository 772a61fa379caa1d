// Prints the plates in a picture through the C++ API: text, its score, the plate's score, and the box.
#include <cstdio>
#include <cstdlib>
#include <lpr/lpr.hpp>
#include <memory>

#include "pnm.h"

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) {
    std::fputs("usage: read_plates_cpp PICTURE.ppm [COUNTRY]\n", stderr);
    return 2;
  }
  const pnm file = pnm_load(argv[1]);
  const std::unique_ptr<void, void (*)(void*)> pixels(file.pixels, std::free);
  if (!pixels)
    throw std::runtime_error(std::string(argv[1]) + ": cannot be read as an 8-bit PGM or PPM file");
  const auto format = file.channels == 1 ? lpr::PixelFormat::kGrey : lpr::PixelFormat::kRgb;
  const lpr::ImageView image = lpr::image_view(pixels.get(), file.width, file.height, 0, format);
  lpr::ReaderOptions options;
  if (argc == 3) options.country = argv[2];

  // A real program makes the detector and the reader once, for all its frames and threads.
  const lpr::Detector detector;
  const lpr::Reader reader(options);
  for (const auto& [detection, reading] : reader.find(image, detector)) {
    const lpr::Box& box = detection.box;
    std::printf("%s\t%.4f\t%.4f\t%.2f,%.2f,%.2f,%.2f\n", reading.text.c_str(), reading.score, detection.score,
                box.x1, box.y1, box.x2, box.y2);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
