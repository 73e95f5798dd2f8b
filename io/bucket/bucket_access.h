// What the jobs of a process know of buckets and have fetched from them. GDAL reads through it,
// under the names that readable_name() gives.
#pragma once

#include <memory>

#include "io/bucket/catalog.h"
#include "io/bucket/range_cache.h"

namespace halotile {

struct BucketAccess {
  // Returns the process's instance. It costs nothing until it is used, and forgets everything when
  // its last holder lets go.
  static std::shared_ptr<BucketAccess> shared();

  Catalog catalog;
  RangeCache cache;
};

// Teaches GDAL those names. Call it once.
void install_bucket_readers();

// Returns and forgets why such a read last failed on this thread, or returns "". GDAL takes a
// sidecar that it cannot fetch for one that is not there.
std::string take_bucket_failure();

// Says that all of a file will be read. Does nothing unless it is in a bucket.
void expect_whole(const std::string& name);

}  // namespace halotile
