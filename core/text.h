// Text utilities, mainly for making user-supplied text, such as file names, safe to display or
// store.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace halotile {

// Converts a file's bytes to UTF-8 if they start with a byte-order mark. Without a mark the bytes
// are returned unchanged, since a file name in a list need not be UTF-8.
std::string decode_text(std::string_view bytes);

// Returns whether the result of decode_text() is free of the control characters that occur only in
// binary files.
bool is_text(std::string_view decoded);

// Decodes UTF-8 text into code points. Invalid sequences become U+FFFD.
std::u32string characters_of(std::string_view text);

// Returns `text` with each byte that is not valid UTF-8 escaped as \xNN.
std::string as_utf8(std::string_view text);

// Like as_utf8(), but also escapes control characters, so that the text cannot control a terminal.
std::string printable(std::string_view text);

// Returns `text` as one word of a POSIX shell, in single quotes unless it needs none.
std::string shell_word(std::string_view text);

// Returns the FNV-1a hash of `text` as 16 hexadecimal digits. Digests are stored in files, so the
// algorithm must never change.
std::string digest(std::string_view text);

// Returns a count with its noun, such as "1 band" or "3 bands".
std::string counted(std::int64_t count, std::string_view noun);

// Returns the entry of `names` that `word` is most likely a misspelling of, or "" if none is close.
std::string nearest_name(std::string_view word, const std::vector<std::string>& names);

}  // namespace halotile
