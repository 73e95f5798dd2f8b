// Maps pixel values to colours. A Display is chosen once, and paints all the panels that are to be
// compared with each other.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "io/colour/to_srgb.h"
#include "io/read/memory_image.h"
#include "src/preview/picture.h"

namespace halotile {

// The bands that are shown: one, three, or the four of CMYK.
using View = std::vector<Plane<const float>>;

// Returns the zero-based indices of the bands to show.
std::vector<int> bands_to_show(const Description& description, const Encoding& encoding);
View view_of(const MemoryImage& image, const std::vector<int>& bands);
View view_of(const MemoryImage& image);  // Of all its bands.

// The parsed value of --stretch.
struct Stretch {
  enum class Kind : std::uint8_t { automatic, percentiles, relief, given };

  Kind kind = Kind::automatic;
  double low = 0;
  double high = 0;

  static Stretch parse(const std::string& text);  // Throws a UsageError if `text` is invalid.
};

class Display {
 public:
  // Chooses a display for an input. `view` holds the input's `bands`, with their origins
  // subtracted.
  static Display for_input(const View& view, const Input& input, const std::vector<int>& bands,
                           Stretch stretch);

  // Returns a display that stretches from the 1st to the 99th percentile: of each band if
  // `bands_apart`, otherwise of all bands together.
  static Display spanning(const std::vector<View>& views, bool bands_apart);

  // Returns a linear display from `low` to `high`.
  static Display between(float low, float high, size_t bands);

  // Returns a display for signed differences, which shows zero as middle grey.
  static Display for_differences(const std::vector<View>& views);

  // Returns a display for differences between two images of this one, `gain` times as steep.
  Display for_differences(float gain) const;

  // Returns this display for a copy of the image whose pixels are `factor` times as large.
  Display for_pixels_of(float factor) const;

  // Converts `view` to colours. Invalid pixels are drawn as a chequerboard.
  Picture paint(const View& view) const;
  std::string in_words() const;
  bool is_from_values() const { return from_values_; }
  bool is_relief() const { return slope_.has_value(); }
  float highest() const { return spans_[0].high; }

 private:
  struct Span {
    float low = 0;
    float high = 1;
    double origin = 0;  // Already subtracted from `low` and `high`.
  };

  // Writes the levels of row `y`, from 0 to 255.
  void find_levels(const Plane<const float>& plane, const Span& span, int64_t y,
                   std::span<float> levels) const;

  std::vector<Span> spans_;     // One for each band.
  std::optional<float> slope_;  // Set for shaded relief: the rise per pixel that is drawn as steep.
  float gamma_ = 1;
  std::shared_ptr<const std::vector<float>> curve_;  // The gamma as a table, if it is not 1.
  std::uint8_t missing_ = 0;  // The level drawn for a band that is invalid where others are valid.
  std::shared_ptr<const ToSrgb> to_srgb_;  // Takes levels from 0 to 255.
  bool from_values_ = true;
  bool inverted_ = false;
};

}  // namespace halotile
