// The object stores, and how a name in each is spelled.
#pragma once

#include <array>
#include <cstring>
#include <string>

namespace halotile {

struct BucketKind {
  const char* url;     // As users write it.
  const char* gdal;    // GDAL's own virtual file system.
  const char* cached;  // The one through which halotile has GDAL read (io/bucket/bucket_access.h).
};

inline constexpr std::array<BucketKind, 3> kBucketKinds = {
    {{"s3://", "/vsis3/", "/vsis3_cached/"},
     {"gs://", "/vsigs/", "/vsigs_cached/"},
     {"az://", "/vsiaz/", "/vsiaz_cached/"}}};

// Spells the cached names in a message as URLs.
inline std::string with_bucket_urls(std::string text) {
  for (const BucketKind& kind : kBucketKinds) {
    for (size_t at = 0; (at = text.find(kind.cached, at)) != std::string::npos;)
      text.replace(at, std::strlen(kind.cached), kind.url);
  }
  return text;
}

}  // namespace halotile
