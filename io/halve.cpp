#include "io/halve.h"

#include <array>
#include <cmath>

namespace halotile {
namespace {

// Two rows of a plane. An odd row or column at the end counts twice.
template <typename T>
struct RowPair {
  RowPair(const RawPlanes& planes, int plane, int64_t y)
      : upper(planes.plane<T>(plane).data + 2 * y * planes.rect.width),
        lower(2 * y + 1 < planes.rect.height ? upper + planes.rect.width : upper),
        last(planes.rect.width - 1) {}

  std::array<T, 4> at(int64_t x) const {
    const int64_t right = std::min(2 * x + 1, last);
    return {upper[2 * x], upper[right], lower[2 * x], lower[right]};
  }

  const T* upper;
  const T* lower;
  int64_t last;
};

// Returns how many pixels it has done: none, if any may be invalid.
template <typename T>
int64_t halve_plain_row(const RowPair<T>& rows, std::optional<T> nodata, T* __restrict to) {
  if constexpr (sizeof(T) > 2 && std::is_integral_v<T>) return 0;
  const int64_t count = (rows.last + 1) / 2;
  const T* __restrict upper = rows.upper;
  const T* __restrict lower = rows.lower;
  for (int64_t x = 0; x < count; ++x) {
    if constexpr (std::is_integral_v<T>) {
      to[x] = static_cast<T>(
          (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2);
    } else {
      to[x] = ((upper[2 * x] + upper[2 * x + 1]) + (lower[2 * x] + lower[2 * x + 1])) / 4;
    }
  }
  int odd = 0;
  if (nodata) {
    const T value = *nodata;
    for (int64_t x = 0; x < 2 * count; ++x) odd |= (upper[x] == value) | (lower[x] == value);
    for (int64_t x = 0; x < count; ++x) odd |= to[x] == value;
  }
  if constexpr (!std::is_integral_v<T>) {
    for (int64_t x = 0; x < count; ++x) odd |= !(to[x] * 0 == 0);
  }
  return odd == 0 ? count : 0;
}

template <typename T>
T mean_of(const std::array<T, 4>& values, const std::array<double, 4>& weights,
          std::optional<T> nodata, T fill) {
  using Sum = std::conditional_t<sizeof(T) == 8, long double, double>;
  Sum sum = 0;
  Sum weight = 0;
  T any = fill;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!(weights[i] > 0) || values[i] == nodata || !std::isfinite(values[i])) continue;
    sum += weights[i] * static_cast<Sum>(values[i]);
    weight += weights[i];
    any = values[i];
  }
  if (weight == 0) return fill;
  const auto mean =
      static_cast<T>(std::is_integral_v<T> ? std::floor(sum / weight + Sum{0.5}) : sum / weight);
  return mean == nodata ? any : mean;
}

template <typename T>
void halve_row(const StoredTile& from, const StoredTile& to, int plane, int64_t y) {
  const Encoding& encoding = *from.encoding;
  const bool is_alpha = encoding.alpha == plane;
  const int band = encoding.alpha && plane > *encoding.alpha ? plane - 1 : plane;
  std::optional<T> nodata;
  if (!is_alpha && encoding.nodata[band]) nodata = static_cast<T>(*encoding.nodata[band]);
  const T fill = is_alpha ? 0 : static_cast<T>(encoding.fill(band));
  const bool weighted = encoding.alpha && !is_alpha && !encoding.premultiplied;

  const RowPair<T> rows(from.values(), plane, y);
  const RowPair<T> alpha(from.values(), encoding.alpha.value_or(0), y);
  std::optional<RowPair<std::uint8_t>> mask;
  if (encoding.masks > 0) mask.emplace(from.masks(), 0, y);
  const auto hides = [&](const std::uint8_t* row) {
    return std::count(row, row + rows.last + 1, 0) > 0;
  };
  const auto varies = [&](const T* row) {
    return std::count(row, row + rows.last + 1, alpha.upper[0]) <= rows.last;
  };
  const bool even =
      !(mask && (hides(mask->upper) || hides(mask->lower))) &&
      !(weighted && (!(alpha.upper[0] > 0) || varies(alpha.upper) || varies(alpha.lower)));

  T* row = to.values().plane<T>(plane).data + y * to.rect.width;
  for (int64_t x = even ? halve_plain_row(rows, nodata, row) : 0; x < to.rect.width; ++x) {
    std::array<double, 4> weights = {1, 1, 1, 1};
    for (size_t i = 0; i < weights.size(); ++i) {
      if (weighted) weights[i] = static_cast<double>(alpha.at(x)[i]);
      if (mask && mask->at(x)[i] == 0) weights[i] = 0;
    }
    row[x] = mean_of(rows.at(x), weights, nodata, fill);
  }
}

}  // namespace

void halve(const StoredTile& from, const StoredTile& to) {
  for (int64_t y = 0; y < to.rect.height; ++y) {
    for (int plane = 0; plane < from.encoding->planes(); ++plane) {
      visit_type(from.encoding->type, [&]<typename T>(T) { halve_row<T>(from, to, plane, y); });
    }
    if (from.encoding->masks == 0) continue;
    const RowPair<std::uint8_t> mask(from.masks(), 0, y);
    std::uint8_t* row = to.masks().plane<std::uint8_t>(0).data + y * to.rect.width;
    for (int64_t x = 0; x < to.rect.width; ++x) row[x] = std::ranges::max(mask.at(x));
  }
}

}  // namespace halotile
