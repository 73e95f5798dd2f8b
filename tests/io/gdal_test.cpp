#include "io/gdal/gdal.h"

#include <gdal_priv.h>
#include <gtest/gtest.h>

namespace halotile::test {
namespace {

// The drivers' own GetMetadataItem() would make the list, which is not safe among threads.
TEST(Gdal, DriversHaveTheirOptionsBeforeAnyJobAsks) {
  const GdalScope gdal;
  for (const char* name : {"COG", "GPKG", "JPEG", "Zarr"}) {
    GDALDriver* driver = GDALDriver::FromHandle(GDALGetDriverByName(name));
    EXPECT_NE(driver->GDALDriver::GetMetadataItem(GDAL_DMD_CREATIONOPTIONLIST), nullptr) << name;
  }
}

}  // namespace
}  // namespace halotile::test
