#include "src/preview/display.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/error.h"
#include "kernels/portable.h"
#include "src/job/run.h"

namespace halotile {
namespace {

constexpr std::array<Colour, 2> kChequers = {{{70, 50, 80}, {96, 72, 108}}};

constexpr int kCurveSteps = 1 << 15;  // The darkest step is then less than one level of 255.

std::shared_ptr<const std::vector<float>> curve_of(float gamma) {
  auto curve = std::make_shared<std::vector<float>>(kCurveSteps + 1);
  for (int step = 0; step <= kCurveSteps; ++step)
    (*curve)[step] = std::pow(static_cast<float>(step) / kCurveSteps, 1 / gamma);
  return curve;
}

// Returns the quantile at `share`, from 0 to 1. Reorders `values`.
float quantile(std::vector<float>& values, double share) {
  if (values.empty()) return 0;
  const auto nth = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

// Calls `value_at` on a bounded number of the pixels in `rect`, and appends the finite results to
// `values`.
template <typename ValueAt>
void sample(const Rect& rect, std::vector<float>& values, const ValueAt& value_at) {
  const int64_t step = ceil_div(rect.area(), 1 << 16) | 1;
  for (int64_t i = 0; i < rect.area(); i += step) {
    const float value = value_at(rect.x + i % rect.width, rect.y + i / rect.width);
    if (std::isfinite(value)) values.push_back(value);
  }
}

// Returns sampled values of `band`, or of all bands if none is given.
std::vector<float> values_of(const std::vector<View>& views, std::optional<size_t> band) {
  std::vector<float> values;
  for (const View& view : views) {
    for (const Plane<const float>& plane : band ? std::span(view).subspan(*band, 1) : view) {
      sample(plane.rect, values, [&](int64_t x, int64_t y) { return *plane.at(x, y); });
    }
  }
  return values;
}

// Returns the change per pixel in the direction (across, down), using whichever neighbours are
// valid.
float rise(const Plane<const float>& plane, int64_t x, int64_t y, int across, int down) {
  float sum = 0;
  float count = 0;
  for (const int side : {-1, 1}) {
    if (!plane.rect.contains(x + side * across, y + side * down)) continue;
    const float step = *plane.at(x + side * across, y + side * down) - *plane.at(x, y);
    if (!std::isfinite(step)) continue;
    sum += static_cast<float>(side) * step;
    ++count;
  }
  return count > 0 ? sum / count : 0;
}

std::vector<float> slopes_of(const Plane<const float>& plane) {
  std::vector<float> slopes;
  sample(plane.rect, slopes, [&](int64_t x, int64_t y) {
    const float slope = std::hypot(rise(plane, x, y, 1, 0), rise(plane, x, y, 0, 1));
    return slope > 0 ? slope : kInvalid;
  });
  return slopes;
}

// Guesses whether the input is an elevation model: one georeferenced band, signed or
// floating-point, that changes little from one pixel to the next.
bool looks_like_heights(const View& view, const Input& input, float low, float high) {
  if (input.layers.encoding.bands() != 1 || !input.description.georeferenced() ||
      nearest_value(input.layers.encoding.type, -1) == 0) {
    return false;
  }
  std::vector<float> slopes = slopes_of(view[0]);
  if (slopes.empty()) return false;
  // A radar's few bright targets widen the span, but its speckle is as large as its low values.
  std::vector<float> values = values_of({view}, 0);
  std::erase_if(values, [&](float value) { return value <= low; });
  return quantile(slopes, 0.5) <
         std::min(0.025F * (high - low), 0.4F * (quantile(values, 0.25) - low));
}

}  // namespace

std::vector<int> bands_to_show(const Description& description, const Encoding& encoding) {
  if (encoding.bands() < 3) return {0};
  if (description.space == ColourSpace::cmyk) return {0, 1, 2, 3};
  constexpr int kRed = 3;  // GDAL's code for red. Green and blue follow it.
  std::vector<int> bands;
  for (int colour = kRed; colour < kRed + 3; ++colour) {
    for (int band = 0; band < encoding.bands(); ++band) {
      if (description.bands[encoding.plane_of(band)].colour != colour) continue;
      bands.push_back(band);
      break;
    }
  }
  return bands.size() == 3 ? bands : std::vector{0, 1, 2};
}

View view_of(const MemoryImage& image, const std::vector<int>& bands) {
  View view;
  for (const int band : bands) view.push_back(image.floats()[band].view());
  return view;
}

View view_of(const MemoryImage& image) {
  std::vector<int> bands(image.encoding().bands());
  std::iota(bands.begin(), bands.end(), 0);
  return view_of(image, bands);
}

Stretch Stretch::parse(const std::string& text) {
  if (text == kAuto) return {};
  if (text == "percentiles") return {Kind::percentiles};
  if (text == "relief") return {Kind::relief};
  const std::vector<std::string> ends = split_commas(text);
  const auto end = [](const std::string& number) {
    return std::clamp(parse_number(number).value_or(NAN), -kLargestValue, kLargestValue);
  };
  const Stretch stretch{Kind::given, end(ends.front()), end(ends.back())};
  if (ends.size() == 2 && stretch.low < stretch.high) return stretch;
  throw UsageError("--stretch {}: give auto, percentiles, relief, or LOW,HIGH such as 0,4095",
                   text);
}

Display Display::spanning(const std::vector<View>& views, bool bands_apart) {
  Display display;
  for (size_t band = 0; band < views[0].size(); ++band) {
    std::vector<float> values = values_of(views, bands_apart ? std::optional(band) : std::nullopt);
    // Treat zeros that are far from the other values as a collar, and leave them out. Including
    // them would leave the image little contrast.
    std::vector<float> rest;
    std::ranges::copy_if(values, std::back_inserter(rest), [](float value) { return value != 0; });
    const float least = quantile(rest, 0.01);
    if (const float most = quantile(rest, 0.99); least > most / 8 && least < most)
      values = std::move(rest);
    Span span{quantile(values, 0.01), quantile(values, 0.99)};
    if (span.low == span.high) span = {quantile(values, 0), quantile(values, 1)};
    if (span.low == span.high) {
      const float margin = std::max(1.0F, std::abs(span.low) / 1024);
      span = {span.low - margin, span.high + margin};
    }
    display.spans_.push_back(span);
  }
  return display;
}

Display Display::between(float low, float high, size_t bands) {
  Display display;
  display.spans_.assign(bands, {low, high});
  return display;
}

Display Display::for_differences(const std::vector<View>& views) {
  std::vector<float> sizes = values_of(views, std::nullopt);
  for (float& size : sizes) size = std::abs(size);
  float most = quantile(sizes, 0.995);
  if (most == 0) most = quantile(sizes, 1);
  most = most > 0 ? static_cast<float>(rounded(most)) : 1;
  Display display = between(-most, most, views[0].size());
  display.missing_ = 128;
  return display;
}

Display Display::for_differences(float gain) const {
  Display display;
  for (const Span& span : spans_) {
    const float most = (span.high - span.low) / (2 * gain);
    display.spans_.push_back({-most, most});
  }
  display.missing_ = 128;
  return display;
}

Display Display::for_pixels_of(float factor) const {
  Display display = *this;
  if (slope_) display.slope_ = *slope_ * factor;
  return display;
}

Display Display::for_input(const View& view, const Input& input, const std::vector<int>& bands,
                           Stretch stretch) {
  using enum Stretch::Kind;
  const ImageShape shape = shape_of(input);
  const bool placed = input.description.georeferenced();
  const ColourSpace space = input.description.space;
  // Stretch a scene's bands separately, since each has its own haze. Stretch a photo's together, to
  // keep the colour balance.
  Display display = spanning({view}, placed || !shape.rgb || !shape.origins.empty());
  for (size_t i = 0; i < bands.size(); ++i) display.spans_[i].origin = shape.origin(bands[i]);
  const Span own = display.spans_[0];
  if (stretch.kind == automatic) {
    // Show a photo unstretched, unless its values use only a small part of their type's range.
    const auto white = static_cast<float>(std::max(shape.largest, 1.0));
    if (space != ColourSpace::plain ||
        (!placed && (shape.type == PixelType::uint8 || shape.photo) && own.high > white / 4)) {
      stretch = {given, 0, white};
    } else if (looks_like_heights(view, input, own.low, own.high)) {
      stretch.kind = relief;
    }
  }
  if (stretch.kind == given) {
    for (Span& span : display.spans_) {
      span.low = static_cast<float>(stretch.low - span.origin);
      span.high = static_cast<float>(stretch.high - span.origin);
    }
    display.from_values_ = false;
  } else if (stretch.kind == relief) {
    std::vector<float> slopes = slopes_of(view[0]);
    display.slope_ = slopes.empty() ? 1 : quantile(slopes, 0.9);
  }
  if (display.from_values_ && !display.slope_) {
    // Apply a gamma, or a few bright roofs or clouds would leave the rest dark.
    std::vector<float> values = values_of({view}, view.size() / 2);
    const auto [low, high, origin] = display.spans_[view.size() / 2];
    std::erase_if(values, [low = low](float value) { return value < low; });
    const double middle = (double{quantile(values, 0.5)} - low) / (double{high} - low);
    const double gamma = std::log(std::clamp(middle, 0.01, 0.4)) / std::log(0.4);
    display.gamma_ = static_cast<float>(std::round(10 * std::min(gamma, 1.8)) / 10);
    if (display.gamma_ != 1) display.curve_ = curve_of(display.gamma_);
  }
  const auto count = static_cast<int>(bands.size());
  if (space != ColourSpace::plain ||
      (!placed && !display.slope_ && (shape.rgb || shape.bands == 1))) {
    display.to_srgb_ =
        std::make_shared<ToSrgb>(space, input.description.profile(), count, UINT8_MAX);
    if (space == ColourSpace::plain && !display.to_srgb_->has_profile()) display.to_srgb_.reset();
  }
  display.inverted_ = input.description.zero_is_white;
  return display;
}

void Display::find_levels(const Plane<const float>& plane, const Span& span, int64_t y,
                          std::span<float> levels) const {
  const float* row = plane.at(plane.rect.x, y);
  const double low = span.low;
  const double scale = 1 / (span.high - low);
  for (size_t i = 0; i < levels.size(); ++i)  // An invalid pixel becomes 0.
    levels[i] = lesser(greater(0, static_cast<float>((row[i] - low) * scale)), 1);

  if (slope_) {
    // The light comes from the upper left, 45 degrees above the ground.
    for (int64_t x = plane.rect.x; float& level : levels) {
      const float across = std::clamp(rise(plane, x, y, 1, 0) / *slope_, -1e6F, 1e6F);
      const float down = std::clamp(rise(plane, x++, y, 0, 1) / *slope_, -1e6F, 1e6F);
      const float lit = (0.707F + 0.5F * (across + down)) / std::hypot(1.0F, across, down);
      level = 0.8F * std::clamp(lit, 0.0F, 1.0F) + 0.2F * level;
    }
  } else if (curve_) {
    const float* curve = curve_->data();
    for (float& level : levels) level = curve[static_cast<int>(level * kCurveSteps)];
  }
  const bool inverts = inverted_ && !slope_;
  const auto missing = static_cast<float>(missing_);
  for (size_t i = 0; i < levels.size(); ++i)
    levels[i] = is_valid(row[i]) ? 255 * (inverts ? 1 - levels[i] : levels[i]) : missing;
}

Picture Display::paint(const View& view) const {
  const Rect& rect = view[0].rect;
  Picture picture(rect.size());
  std::vector<float> levels(rect.width);
  std::vector<ToSrgb::Pixel> pixels(rect.width);
  // Without a profile, one band gives all three colours.
  const size_t step = view.size() == 1 && !to_srgb_ ? 0 : 1;
  const float white = to_srgb_ ? 255 : 1;
  for (int64_t y = rect.y; y < rect.bottom(); ++y) {
    for (size_t band = 0; band < view.size(); ++band) {
      find_levels(view[band], spans_[band], y, levels);
      for (size_t i = 0; i < levels.size(); ++i) pixels[i][band] = levels[i];
    }
    if (to_srgb_) to_srgb_->convert(pixels);
    Colour* colours = &picture.at(0, y - rect.y);
    const float* first = view[0].at(rect.x, y);
    for (int64_t x = rect.x; const ToSrgb::Pixel& pixel : pixels) {
      const auto byte = [&](size_t band) {
        return static_cast<std::uint8_t>(std::lrint(pixel[band * step] * white));
      };
      const auto is_shown = [&](const Plane<const float>& band) {
        return is_valid(*band.at(x, y));
      };
      *colours++ = is_valid(*first++) || std::ranges::any_of(view, is_shown)
                       ? Colour{byte(0), byte(1), byte(2)}
                       : kChequers[(x / 8 + y / 8) % 2];
      ++x;
    }
  }
  return picture;
}

std::string Display::in_words() const {
  if (slope_) return "as a relief, lit from the upper left";
  std::vector<std::string> spans;
  spans.reserve(spans_.size());
  for (const auto& [low, high, origin] : spans_) {
    spans.push_back(
        fmt::format("{0:.{2}g} to {1:.{2}g}", origin + low, origin + high, origin == 0 ? 5 : 12));
  }
  if (std::ranges::count(spans, spans[0]) == std::ssize(spans)) spans.resize(1);
  return fmt::format("from {}{}{}", fmt::join(spans, ", "),
                     to_srgb_ && to_srgb_->has_profile() ? ", through the colour profile" : "",
                     gamma_ == 1 ? "" : fmt::format(", with a gamma of {}", gamma_));
}

}  // namespace halotile
