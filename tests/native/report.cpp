// Prints what every method finds and reads in some PGM or PPM files, for compare_reports.py.
#include "support.hpp"

int main(int argc, char** argv) try {
  const Owned<lpr_reader> reader = new_reader();
  for (const int method : {LPR_CASCADE, LPR_DENSE, LPR_EDGES}) {
    lpr_detector_options options{};
    options.method = method;
    const Owned<lpr_detector> detector = new_detector(options);
    // The slower methods take too long under emulation to get every picture.
    for (int i = 1; i < argc; i += method == LPR_CASCADE ? 1 : 5) {
      const Picture picture = load_picture(argv[i]);
      const lpr_image image = picture.image();
      const auto plates = call<lpr_plates>(lpr_find, reader.get(), &image, detector.get(), nullptr);
      std::printf("# method %d, picture %d\n%s", method, i, describe(plates).c_str());
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
