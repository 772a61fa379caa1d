// Prints the plates in a picture through the C API: text, its score, the plate's score, and the box.
#include <lpr/lpr.h>
#include <stdio.h>
#include <stdlib.h>

#include "pnm.h"

int main(int argc, char** argv) {
  if (argc != 2 && argc != 3) {
    fputs("usage: read_plates_c PICTURE.ppm [COUNTRY]\n", stderr);
    return 2;
  }
  const pnm file = pnm_load(argv[1]);
  if (!file.pixels) {
    fprintf(stderr, "%s: cannot be read as an 8-bit PGM or PPM file\n", argv[1]);
    return 1;
  }
  const lpr_image image = {file.pixels, file.width, file.height, 0, file.channels == 1 ? LPR_GREY : LPR_RGB};
  const lpr_reader_options options = {.country = argc == 3 ? argv[2] : NULL};

  // A real program makes the detector and the reader once, for all its frames and threads.
  lpr_detector* detector = NULL;
  lpr_reader* reader = NULL;
  lpr_plates* plates = NULL;
  lpr_status status = lpr_detector_new(NULL, &detector);
  if (status == LPR_OK) status = lpr_reader_new(&options, &reader);
  if (status == LPR_OK) status = lpr_find(reader, &image, detector, NULL, &plates);

  if (status == LPR_OK) {
    for (size_t i = 0; i < plates->count; ++i) {
      const lpr_plate* plate = &plates->items[i];
      printf("%s\t%.4f\t%.4f\t%.2f,%.2f,%.2f,%.2f\n", plate->text, plate->text_score, plate->score,
             plate->box.x1, plate->box.y1, plate->box.x2, plate->box.y2);
    }
  } else {
    fprintf(stderr, "%s\n", lpr_last_error());
  }

  lpr_plates_free(plates);
  lpr_reader_free(reader);
  lpr_detector_free(detector);
  free(file.pixels);
  return status == LPR_OK ? 0 : 1;
}
