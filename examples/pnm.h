// Loads a binary PGM or PPM file, so that the examples need no image library. For C and C++.
#pragma once

#include <stdio.h>
#include <stdlib.h>

typedef struct pnm {
  unsigned char* pixels;  // the caller frees them; NULL unless the file is whole and has 8 bits a channel
  int width, height, channels;
} pnm;

// The next number of the header, after any comments; 0 if there is none.
static inline int pnm_number(FILE* file) {
  char text[1024];
  while (fscanf(file, " %1[#]", text) == 1 && fgets(text, sizeof text, file)) continue;
  return fscanf(file, "%5[0-9]", text) == 1 ? atoi(text) : 0;
}

static inline pnm pnm_load(const char* path) {
  pnm image = {NULL, 0, 0, 0};
  FILE* file = fopen(path, "rb");
  if (!file) return image;
  const int kind = fgetc(file) == 'P' ? pnm_number(file) : 0;
  image.channels = kind == 5 ? 1 : kind == 6 ? 3 : 0;
  image.width = pnm_number(file);
  image.height = pnm_number(file);
  const size_t size = (size_t)image.width * image.height * image.channels;
  if (size > 0 && pnm_number(file) == 255 && fgetc(file) != EOF) image.pixels = (unsigned char*)malloc(size);
  if (image.pixels && fread(image.pixels, 1, size, file) != size) {
    free(image.pixels);
    image.pixels = NULL;
  }
  fclose(file);
  return image;
}
