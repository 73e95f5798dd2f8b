// Amounts of memory and disk, as code, users and messages spell them. All are in powers of 1024.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace halotile {

using std::size_t;

constexpr size_t operator""_KiB(unsigned long long count) { return count << 10U; }
constexpr size_t operator""_MiB(unsigned long long count) { return count << 20U; }
constexpr size_t operator""_GiB(unsigned long long count) { return count << 30U; }

// Reads "512M", "1.5G", "2GiB", "64kb" or a plain number of bytes.
std::optional<size_t> parse_bytes(std::string_view text);

// For reading: "1.5 GiB".
std::string format_bytes(size_t bytes);

// For typing back into an option, rounded up to whole mebibytes: "1536M".
std::string format_bytes_option(size_t bytes);

}  // namespace halotile
