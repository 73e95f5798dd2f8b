#include "core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <tuple>

namespace halotile {
namespace {

struct Character {
  size_t bytes = 0;  // Zero if it is no UTF-8.
  unsigned code = 0;
};

Character first_of(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t bytes = std::countl_one(lead);
  if (bytes == 0) return {1, lead};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  unsigned code = lead & (0x7FU >> bytes);
  for (const unsigned char next : text.substr(1, bytes - 1)) {
    if (std::countl_one(next) != 1) return {};
    code = code << 6U | (next & 0x3FU);
  }
  constexpr unsigned kLeast[] = {0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code < 0xE000;
  return code < kLeast[bytes - 2] || code > 0x10FFFF || surrogate ? Character{}
                                                                  : Character{bytes, code};
}

// Also those that turn the direction of the text after them.
bool is_control(unsigned code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string spelled_out(std::string_view text, bool controls) {
  std::string safe;
  while (!text.empty()) {
    const auto [bytes, code] = first_of(text);
    const bool kept = bytes > 0 && !(controls && is_control(code));
    safe += kept ? text.substr(0, bytes)
                 : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(kept ? bytes : 1);
  }
  return safe;
}

// The fewest letters to add, drop, change or swap, whatever their case.
size_t slips_between(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector slips(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& here = slips[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      here = std::min(
          {slips[i - 1][j] + 1, slips[i][j - 1] + 1, slips[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        here = std::min(here, slips[i - 2][j - 2] + 1);
      }
    }
  }
  return slips.back().back();
}

}  // namespace

std::string as_utf8(std::string_view text) { return spelled_out(text, false); }
std::string printable(std::string_view text) { return spelled_out(text, true); }

std::string digest(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001B3;
  return fmt::format("{:016x}", hash);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string nearest_name(std::string_view word, const std::vector<std::string>& names) {
  const auto bare = [](std::string_view text) {
    return text.substr(std::min(text.find_first_not_of('-'), text.size()));
  };
  const std::string_view typed = bare(word);
  std::string nearest;
  size_t fewest = std::clamp<size_t>(typed.size() / 3, 1, 3) + 1;
  for (const std::string& name : names) {
    const std::string_view own = bare(name);
    // Such as "iter" and "denoising".
    const bool begins = std::min(typed.size(), own.size()) >= 3 &&
                        (own.starts_with(typed) ||
                         typed.starts_with(own.substr(0, std::max<size_t>(own.size() - 1, 3))));
    const size_t slips = std::min(slips_between(typed, own), begins ? size_t{1} : SIZE_MAX);
    if (slips < fewest) std::tie(nearest, fewest) = std::tie(name, slips);
  }
  return nearest;
}

}  // namespace halotile
