#include "core/text.h"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cctype>
#include <tuple>

namespace halotile {
namespace {

// Removes the first character from `text` and returns its code point, or a negative value if the
// bytes are not valid UTF-8.
UChar32 take_character(std::string_view& text) {
  std::int32_t used = 0;
  UChar32 code = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): that is inside ICU's macro.
  U8_NEXT(text.data(), used, static_cast<std::int32_t>(std::min<size_t>(text.size(), 4)), code);
  text.remove_prefix(used);
  return code;
}

// Returns whether `code` is a control character. Line and paragraph separators count, as do the
// characters that override the direction of the text after them.
bool is_control(UChar32 code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string spelled_out(std::string_view text, bool controls) {
  std::string safe;
  while (!text.empty()) {
    const std::string_view before = text;
    const UChar32 code = take_character(text);
    const bool kept = code >= 0 && !(controls && is_control(code));
    for (const unsigned char byte : before.substr(0, before.size() - text.size())) {
      safe += kept ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
    }
  }
  return safe;
}

// Returns the edit distance, ignoring case: the fewest insertions, deletions, substitutions and
// swaps of adjacent letters that turn `a` into `b`.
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

std::string decode_text(std::string_view bytes) {
  const auto length = static_cast<std::int32_t>(std::min<size_t>(bytes.size(), INT32_MAX));
  std::int32_t mark = 0;
  UErrorCode status = U_ZERO_ERROR;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length is passed too.
  const char* charset = ucnv_detectUnicodeSignature(bytes.data(), length, &mark, &status);
  std::string text;
  return charset == nullptr
             ? std::string(bytes)
             : icu::UnicodeString(bytes.data() + mark, length - mark, charset).toUTF8String(text);
}

bool is_text(std::string_view decoded) {
  return std::ranges::none_of(decoded, [](unsigned char c) { return c < '\t'; });
}

std::u32string characters_of(std::string_view text) {
  std::u32string characters;
  while (!text.empty()) {
    const UChar32 code = take_character(text);
    characters += code >= 0 ? static_cast<char32_t>(code) : U'\uFFFD';
  }
  return characters;
}

std::string as_utf8(std::string_view text) { return spelled_out(text, false); }
std::string printable(std::string_view text) { return spelled_out(text, true); }

std::string shell_word(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("+,-./:_").find(static_cast<char>(c)) != std::string::npos;
  });
  if (plain) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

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
    // A shortened or extended name, such as "iter" or "denoising", counts as at most one edit.
    const bool begins = std::min(typed.size(), own.size()) >= 3 &&
                        (own.starts_with(typed) ||
                         typed.starts_with(own.substr(0, std::max<size_t>(own.size() - 1, 3))));
    const size_t slips = std::min(slips_between(typed, own), begins ? size_t{1} : SIZE_MAX);
    if (slips < fewest) std::tie(nearest, fewest) = std::tie(name, slips);
  }
  return nearest;
}

}  // namespace halotile
