// Text that comes from users, such as file names, made safe to show or to store.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace halotile {

// `text` with each byte that is no part of UTF-8 spelled as \xNN.
std::string as_utf8(std::string_view text);

// The same, and with control characters spelled out too, so that it cannot steer a terminal.
std::string printable(std::string_view text);

// Sixteen hexadecimal digits of FNV-1a. They are stored in files, and so must never change.
std::string digest(std::string_view text);

// "1 band", "3 bands".
std::string counted(std::int64_t count, std::string_view noun);

// The one of `names` that `word` is most likely a slip for, or "" if it is like none.
std::string nearest_name(std::string_view word, const std::vector<std::string>& names);

}  // namespace halotile
