#include "lpr/reader.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "engine/embedded.hpp"
#include "stages/decode.hpp"
#include "stages/shapes.hpp"
#include "stages/text_network.hpp"

namespace lpr {
namespace {

// The weight of a text that fits no format: of those that the user named, or of all that are known.
constexpr float kMisfitOfNamed = 0.01f;
constexpr float kMisfitOfKnown = 0.3f;

constexpr float kSure = 0.97f;  // a reading this likely needs no further look
constexpr int kMostLooks = 4;
constexpr float kLastWidening = 0.04f, kLastHeightening = 0.08f;

constexpr std::size_t kMostAlternatives = 4;
constexpr float kLeastAlternative = 0.001f;

constexpr float kFarthestCorner = 1e7f;  // pixels; anything more is not a position in an image

Prior prior_for(const ReaderOptions& options) {
  Countries countries;
  parse_countries(embedded::formats(), countries);
  parse_countries(options.formats, countries);
  Formats formats;
  if (!options.country && !options.pattern) {
    for (const auto& country : countries) formats.add(country.second.strict());
    return {formats, kMisfitOfKnown, false};
  }
  if (options.country) formats = formats_of(*options.country, countries);
  if (options.pattern) formats.add(*options.pattern);
  return {formats, kMisfitOfNamed, true};
}

Reading reading_of(const Guesses& guesses, const Look& last, const Prior& prior) {
  const Guess& best = guesses.front();
  Reading reading{to_utf8(best.text),
                  best.text.empty() ? 0 : best.probability,
                  character_probabilities(guesses),
                  {},
                  {},
                  1,
                  last.text,
                  *last.better.light_ink};
  if (prior.respells) reading.matches_format = prior.formats.fits(best.text);
  for (const Guess& guess : guesses) {
    if (guess.text.empty()) {
      reading.legibility = 1 - guess.probability;
    } else if (&guess != &best && guess.probability >= kLeastAlternative &&
               reading.alternatives.size() < kMostAlternatives) {
      reading.alternatives.push_back({to_utf8(guess.text), guess.probability});
    }
  }
  return reading;
}

}  // namespace

class Reader::Engine {
 public:
  Engine(const ReaderOptions& options, const Model& model)
      : network_(Part(model.arrays(), "reader")), prior_(prior_for(options)) {}

  // Each look says where the next should be taken, and they go on until the reading is sure.
  Reading read(const ImageView& surroundings, const Quad& plate) const {
    thread_local Pyramid pyramid;
    pyramid.assign(surroundings);
    View view = network_.view_of_plate(plate);
    Look look{};
    std::vector<Guesses> opinions;
    Guesses guesses;
    for (int count = 1; count <= kMostLooks; ++count) {
      look = network_.look(pyramid, view);
      view = look.better;
      if (count == 3) view.corners = with_margin(view.corners, {kLastWidening, kLastHeightening});
      if (look.inverted && count == 1) continue;
      opinions.push_back(look.guesses);
      guesses = weigh(pool(opinions), prior_);
      if (guesses.front().probability >= kSure && !guesses.front().text.empty()) break;
    }
    return reading_of(guesses, look, prior_);
  }

  Reading nothing() const { return reading_of({{U"", 1}}, {{}, false, {}, {{}, false}}, prior_); }

 private:
  TextNetwork network_;
  Prior prior_;
};

Reader::Reader(const ReaderOptions& options, const Model& model)
    : engine_(std::make_shared<const Engine>(options, model)) {}

Reading Reader::read(const ImageView& image, const Quad& corners) const {
  require_usable(image);
  for (const Point corner : corners) {
    if (!(length(corner) < kFarthestCorner)) throw std::invalid_argument("a plate's corners must be finite");
  }
  // Only the plate's surroundings are made grey and halved, so the image's size costs nothing.
  const Box wanted = bounds(with_margin(corners, {0.2f, 0.4f}));
  const Box visible =
      intersection({std::floor(wanted.x1), std::floor(wanted.y1), std::ceil(wanted.x2), std::ceil(wanted.y2)},
                   {0, 0, static_cast<float>(image.width), static_cast<float>(image.height)});
  if (area(visible) == 0) return engine_->nothing();
  Quad plate = corners;
  for (Point& corner : plate) corner = corner - Point{visible.x1, visible.y1};
  Reading reading =
      engine_->read(image.crop(static_cast<int>(visible.x1), static_cast<int>(visible.y1),
                               static_cast<int>(visible.width()), static_cast<int>(visible.height())),
                    plate);
  for (Point& corner : reading.text_corners) corner = corner + Point{visible.x1, visible.y1};
  return reading;
}

Reading Reader::read_crop(const ImageView& crop) const {
  return read(crop, corners_of({0, 0, static_cast<float>(crop.width), static_cast<float>(crop.height)}));
}

bool is_false_alarm(const Detection& detection, const Reading& reading) {
  return detection.score < 0.8f && reading.legibility < 0.5f;
}

}  // namespace lpr
