#include "core/text.h"

#include <fmt/core.h>

#include <bit>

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

}  // namespace halotile
