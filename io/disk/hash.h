// The cryptographic hashes with which products list their files.
#pragma once

#include <string>

namespace halotile {

// Returns a file's hash in lower-case hexadecimal. `algorithm` is a name that OpenSSL knows, such
// as MD5, SHA256 or SHA3-256. Throws a JobError for any other.
std::string hash_of_file(const std::string& name, const std::string& algorithm);

}  // namespace halotile
