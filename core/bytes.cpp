#include "core/bytes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace halotile {

std::optional<size_t> parse_bytes(std::string_view text) {
  double amount = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
  if (error != std::errc()) return std::nullopt;

  std::string unit(text.substr(rest - text.data()));
  std::erase(unit, ' ');
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
  if (!unit.empty() && unit != "B") {
    const size_t power = std::string_view("KMGT").find(unit[0]);
    const std::string tail = unit.substr(1);
    if (power == std::string_view::npos || !(tail.empty() || tail == "B" || tail == "IB")) {
      return std::nullopt;
    }
    amount = std::ldexp(amount, 10 * static_cast<int>(power + 1));
  }
  if (amount >= 1 && amount < 0x1p62) return static_cast<size_t>(amount);
  return std::nullopt;
}

std::string format_bytes(size_t bytes) {
  if (bytes < 1_KiB) return fmt::format("{} bytes", bytes);
  const std::string_view prefixes = "KMGTPE";
  size_t prefix = 0;
  double amount = static_cast<double>(bytes) / 1024;
  for (; amount >= 1024; ++prefix) amount /= 1024;
  return fmt::format("{:.{}f} {}iB", amount, amount < 10 ? 1 : 0, prefixes[prefix]);
}

std::string format_bytes_option(size_t bytes) {
  return fmt::format("{}M", (bytes + 1_MiB - 1) / 1_MiB);
}

}  // namespace halotile
