#include "src/survey/scattered_holes.h"

#include <algorithm>
#include <array>
#include <vector>

namespace halotile {
namespace {

constexpr int64_t kReach = 2;
constexpr auto kOffsets = std::to_array<std::pair<int, int>>(
    {{1, 0}, {0, 1}, {1, 1}, {1, -1}, {2, 0}, {0, 2}, {2, 1}, {2, -1}, {1, 2}, {1, -2}});

float between_neighbours(const Plane<float>& plane, int64_t x, int64_t y) {
  double sum = 0;
  double total = 0;
  for (const auto& [dx, dy] : kOffsets) {
    if (!plane.rect.contains(x + dx, y + dy) || !plane.rect.contains(x - dx, y - dy)) continue;
    const float mean = *plane.at(x + dx, y + dy) / 2 + *plane.at(x - dx, y - dy) / 2;
    if (!is_valid(mean)) continue;
    const double weight = 1.0 / ((dx * dx + dy * dy) * (dx * dx + dy * dy));
    sum += weight * mean;
    total += weight;
  }
  return total > 0 ? static_cast<float>(sum / total) : kInvalid;
}

}  // namespace

void fill_scattered_holes(const Plane<float>& plane) {
  // A row's fillings wait until no later row reads them.
  std::array<std::vector<std::pair<float*, float>>, kReach + 1> waiting;
  const Rect& rect = plane.rect;
  for (int64_t y = rect.y; y <= rect.bottom() + kReach; ++y) {
    auto& fillings = waiting.at((y - rect.y) % waiting.size());
    for (const auto& [pixel, value] : fillings) *pixel = value;
    fillings.clear();
    for (int64_t x = rect.x; x < rect.right() && y < rect.bottom(); ++x) {
      if (is_valid(*plane.at(x, y))) continue;
      fillings.emplace_back(plane.at(x, y), between_neighbours(plane, x, y));
    }
  }
}

}  // namespace halotile
