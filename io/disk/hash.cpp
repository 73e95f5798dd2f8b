#include "io/disk/hash.h"

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <array>
#include <memory>

#include "core/error.h"
#include "io/disk/anywhere.h"

namespace halotile {

std::string hash_of_file(const std::string& name, const std::string& algorithm) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(),
                                                                      EVP_MD_CTX_free);
  const auto check = [&](bool succeeded) {
    if (!succeeded) throw JobError("{}: its {} checksum cannot be computed", name, algorithm);
  };
  const EVP_MD* kind = EVP_get_digestbyname(algorithm.c_str());
  check(kind != nullptr && EVP_DigestInit_ex(state.get(), kind, nullptr) == 1);
  read_through(name, [&](std::span<const std::byte> bytes) {
    check(EVP_DigestUpdate(state.get(), bytes.data(), bytes.size()) == 1);
  });
  std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
  unsigned size = 0;
  check(EVP_DigestFinal_ex(state.get(), hash.data(), &size) == 1);
  return fmt::format("{:02x}", fmt::join(std::span(hash).first(size), ""));
}

}  // namespace halotile
