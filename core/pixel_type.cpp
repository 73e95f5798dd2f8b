#include "core/pixel_type.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace halotile {

std::optional<PixelType> pixel_type_named(std::string_view name) {
  const auto* found = std::ranges::find(kPixelTypeNames, name);
  if (found == kPixelTypeNames.end()) return std::nullopt;
  return static_cast<PixelType>(found - kPixelTypeNames.begin());
}

PixelValue nearest_value(PixelType type, PixelValue value) {
  return visit_type(type, [&]<typename T>(T) -> PixelValue {
    using Limits = std::numeric_limits<T>;
    const auto clamped = std::clamp<PixelValue>(value, Limits::lowest(), Limits::max());
    if constexpr (Limits::is_integer) {
      return std::isnan(value) ? Limits::lowest() : std::nearbyint(clamped);
    } else {
      return std::isfinite(value) ? static_cast<T>(clamped) : value;
    }
  });
}

std::optional<PixelValue> as_stored(PixelType type, PixelValue value) {
  const PixelValue nearest = nearest_value(type, value);
  if (!is_float(type)) return nearest == value ? std::optional(value) : std::nullopt;
  if (!std::isfinite(value)) return value;
  // Files often give float32's extremes to six digits only, as -3.40282e38.
  constexpr PixelValue kSixDigits = 2e-6L;
  constexpr PixelValue kLargest = std::numeric_limits<float>::max();
  if (type == PixelType::float32 && std::abs(std::abs(value) - kLargest) < kSixDigits * kLargest) {
    return std::copysign(kLargest, value);
  }
  if (std::abs(nearest - value) > kSixDigits * std::abs(value)) return std::nullopt;
  return nearest;
}

}  // namespace halotile
