// The C API, for C99 and later. docs/embedding.md is its guide.
//
// Models, detectors and readers are immutable: any number of threads may use one at once. No argument is
// needed after its call returns. A call that fails sets its last argument to NULL. Every free takes NULL.
// Strings are UTF-8. Coordinates are continuous: pixel (0, 0) covers [0, 1) x [0, 1).
#pragma once

#include <stddef.h>

#include "lpr/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum lpr_status {
  LPR_OK,
  LPR_BAD_ARGUMENT,  // a senseless option, or NULL where it is not allowed
  LPR_BAD_IMAGE,
  LPR_BAD_MODEL,
  LPR_OUT_OF_MEMORY,
  LPR_FAILED  // anything else, such as a thread that could not be started
} lpr_status;

// Why this thread's latest failed call failed. Valid until its next failure.
LPR_API const char* lpr_last_error(void);

// Such as "1.2.3".
LPR_API const char* lpr_version(void);

// "baseline", "avx2", "avx512" or "neon"; NULL, with lpr_last_error, if LPR_SIMD names what cannot run here.
LPR_API const char* lpr_simd_target(void);

// Images

// Eight bits a channel. Of NV12 and I420 only the Y plane is read, which comes first.
enum { LPR_GREY, LPR_RGB, LPR_BGR, LPR_RGBA, LPR_BGRA, LPR_NV12, LPR_I420 };

typedef struct lpr_image {
  const void* data;  // the top left pixel
  int width, height;
  ptrdiff_t stride;  // bytes from a row to the one below it; may be negative; 0 if rows are not padded
  int format;        // LPR_GREY to LPR_I420
} lpr_image;

// Results

typedef struct lpr_point {
  float x, y;
} lpr_point;

typedef struct lpr_box {
  float x1, y1, x2, y2;
} lpr_box;

typedef struct lpr_alternative {
  const char* text;
  float score;
} lpr_alternative;

typedef struct lpr_plate {
  lpr_box box;           // clipped to the searched part of the image
  lpr_point corners[4];  // clockwise from the top left; not clipped
  float score;           // estimated probability that this is a plate
  int cut_off;           // 1 if the plate reaches the border, so that characters may be missing

  const char* text;          // top row first, without separators; "" if unread or illegible, never NULL
  float text_score;          // estimated probability that all of it is right
  const float* char_scores;  // the same for each character, which may be several bytes of `text`
  size_t char_count;
  const lpr_alternative* alternatives;  // best first
  size_t alternative_count;
  int matches_format;  // 1 or 0; -1 if unread, or if the reader has no country or pattern
} lpr_plate;

// Owns everything that its plates point to.
typedef struct lpr_plates {
  const lpr_plate* items;
  size_t count;
} lpr_plates;

LPR_API void lpr_plates_free(lpr_plates* plates);

// Models. One is built in; another takes from it the parts that it lacks.

typedef struct lpr_model lpr_model;

LPR_API lpr_status lpr_model_from_file(const char* path, lpr_model** model);
LPR_API lpr_status lpr_model_from_memory(const void* data, size_t size, lpr_model** model);
LPR_API void lpr_model_free(lpr_model* model);

// Detecting

enum { LPR_CASCADE, LPR_DENSE, LPR_EDGES };

// A field that is zero has its default.
typedef struct lpr_detector_options {
  int method;              // LPR_CASCADE, LPR_DENSE or LPR_EDGES
  const lpr_model* model;  // by default the built-in one
  float min_width;         // pixels, from 12; by default a sixteenth of the image's width, within 24 to 48
  float max_width;         // pixels; by default the image's width
  float threshold;         // the lowest score to report; by default the model's
  int threads;             // for one image; by default only the caller's
} lpr_detector_options;

typedef struct lpr_detector lpr_detector;

// `options` may be NULL.
LPR_API lpr_status lpr_detector_new(const lpr_detector_options* options, lpr_detector** detector);
LPR_API void lpr_detector_free(lpr_detector* detector);

// Plates without their texts, best first. `region` limits the search; it may be NULL or reach past the image.
LPR_API lpr_status lpr_detect(const lpr_detector* detector, const lpr_image* image, const lpr_box* region,
                              lpr_plates** plates);

// Reading

// Any field may be NULL. docs/reading.md gives the syntax of patterns and of formats files.
typedef struct lpr_reader_options {
  const char* country;  // a code such as "de", or several with commas between
  const char* pattern;  // such as "@@###@@"; with a country too, either may fit
  const lpr_model* model;
  const char* formats;  // the contents of a formats file, added to the built-in one
} lpr_reader_options;

typedef struct lpr_reader lpr_reader;

// `options` may be NULL.
LPR_API lpr_status lpr_reader_new(const lpr_reader_options* options, lpr_reader** reader);
LPR_API void lpr_reader_free(lpr_reader* reader);

// Detects and reads, best first.
LPR_API lpr_status lpr_find(const lpr_reader* reader, const lpr_image* image, const lpr_detector* detector,
                            const lpr_box* region, lpr_plates** plates);

// Each of the `found` plates with its text. They may come from elsewhere: only their corners are used.
LPR_API lpr_status lpr_read(const lpr_reader* reader, const lpr_image* image, const lpr_plates* found,
                            lpr_plates** plates);

// Reads an image that is one plate. The one result covers it, and its score is the chance of any text.
LPR_API lpr_status lpr_read_crop(const lpr_reader* reader, const lpr_image* crop, lpr_plates** plates);

#ifdef __cplusplus
}
#endif
