// The public header, through the shared library.
#include <gtest/gtest.h>
#include <halotile/halotile.h>

#include <filesystem>

#include "tests/support/folder.h"

#if HALOTILE_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace {

using namespace halotile::literals;

class Api : public testing::Test {
 protected:
  std::string path(const char* name) const { return folder_.path() / name; }

 private:
  halotile::test::TemporaryFolder folder_;
};

constexpr const char* kScene = "datasets/L7_ETMs.tif";

TEST_F(Api, RunsARecipeWithItsOptions) {
  double last_share = 0;
  const halotile::Summary done = halotile::run(
      "denoise ! blur --sigma 2", kScene, path("out.tif"),
      {.device = "cpu",
       .memory = 64_MiB,
       .flags = {"--window", "1,2,30,40", "--halo=3"},
       .on_progress = [&](std::string_view /*phase*/, double share) { last_share = share; }});
  EXPECT_TRUE(done.recipe.starts_with("denoise --method learned --noise ")) << done.recipe;
  EXPECT_EQ(std::tuple(done.width, done.height, done.device, last_share),
            std::tuple(30, 40, "cpu", 1));
  EXPECT_EQ(done.warnings.size(), 2);
  EXPECT_NE(done.json.find("\"bands\": 6"), std::string::npos);
  EXPECT_THROW(halotile::run("blur", kScene, path("out.tif")), halotile::JobError);
  EXPECT_EQ(halotile::run("blur", kScene, path("out.tif"), {.overwrite = true}).width, 349);
}

TEST_F(Api, ThrowsItsOwnErrorsAndTheCallbacks) {
  const auto blur = [&](const halotile::Options& options) {
    halotile::run("blur", kScene, path("out.tif"), options);
  };
  EXPECT_THROW(blur({.flags = {"--sigma", "2"}}), halotile::UsageError);
  EXPECT_THROW(blur({.threads = -1}), halotile::UsageError);
  EXPECT_THROW(blur({.memory = 1}), halotile::JobError);
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(blur({.stop = stop.get_token()}), halotile::Interrupted);
  EXPECT_THROW(
      blur({.on_progress = [](std::string_view, double) { throw std::range_error("own"); }}),
      std::range_error);
  EXPECT_FALSE(std::filesystem::exists(path("out.tif")));
}

// Gives each pixel the first band's value at its left, plus a number that float32 cannot hold.
void shift_right(const halotile::Tile& tile) {
  const auto* from = static_cast<const std::uint8_t*>(tile.pixels);
  auto* to = static_cast<std::int32_t*>(tile.result);
  for (std::int64_t i = 0; i < tile.width * tile.height; ++i)
    to[i] = (1 << 30) + from[i % tile.width > 0 ? i - 1 : i] * tile.valid[i];
}

TEST_F(Api, AppliesAFunctionToEachTile) {
  halotile::apply({shift_right, 1, halotile::Type::int32, 1}, kScene, path("out.tif"),
                  {.flags = {"--tile", "50"}});
  std::vector<std::int32_t> expected(size_t{349} * 352);
  const auto whole = [&](halotile::Tile tile) {
    tile.result = expected.data();
    shift_right(tile);
  };
  halotile::apply({whole}, kScene, path("unused.tif"), {.flags = {"--tile", "512"}});
  std::int64_t equal = 0;
  const auto compare = [&](const halotile::Tile& tile) {
    ASSERT_EQ(std::tuple(tile.bands, tile.type, tile.stream),
              std::tuple(1, halotile::Type::int32, nullptr));
    const auto* found = static_cast<const std::int32_t*>(tile.pixels);
    for (std::int64_t i = 0; i < tile.width * tile.height; ++i) {
      const std::int64_t at = (tile.row + i / tile.width) * 349 + tile.column + i % tile.width;
      equal += found[i] == expected[at] ? 1 : 0;
    }
  };
  halotile::apply({compare}, path("out.tif"), path("also unused.tif"), {.flags = {"--tile", "64"}});
  EXPECT_EQ(equal, std::ssize(expected));
}

#if HALOTILE_HAS_CUDA
TEST_F(Api, AFunctionOnAGpuWorksInTheTilesStream) {
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) GTEST_SKIP() << "no GPU";
  const auto copy_last_band = [](const halotile::Tile& tile) {
    const std::int64_t area = tile.width * tile.height;
    EXPECT_EQ(cudaMemcpyAsync(tile.result, static_cast<const char*>(tile.pixels) + 5 * area, area,
                              cudaMemcpyDeviceToDevice, static_cast<cudaStream_t>(tile.stream)),
              cudaSuccess);
  };
  halotile::apply({copy_last_band, 1, halotile::Type::uint8, 3}, kScene, path("out.tif"),
                  {.device = "gpu", .flags = {"--tile", "50"}});
  const auto last_band_of = [&](const std::string& file) {
    std::string band;
    const auto take = [&](const halotile::Tile& tile) {
      const std::int64_t area = tile.width * tile.height;
      band.assign(static_cast<const char*>(tile.pixels) + (tile.bands - 1) * area, area);
    };
    halotile::apply({take}, file, path("unused.tif"),
                    {.overwrite = true, .flags = {"--tile", "512"}});
    return band;
  };
  EXPECT_TRUE(last_band_of(path("out.tif")) == last_band_of(kScene));
}
#endif

TEST_F(Api, GivesTheFunctionsExceptionWithItsTile) {
  const auto fail = [](const halotile::Tile& tile) {
    if (tile.column == 100 && tile.row == 200) throw std::range_error("own");
  };
  try {
    halotile::apply({fail}, kScene, path("out.tif"), {.flags = {"--tile", "100"}});
    FAIL();
  } catch (const halotile::FunctionError& error) {
    EXPECT_EQ(std::pair(error.column, error.row), std::pair(100L, 200L));
    EXPECT_TRUE(std::string_view(error.what()).ends_with("at column 100, row 200: own"));
    EXPECT_THROW(std::rethrow_if_nested(error), std::range_error);
  }
  EXPECT_THROW(halotile::apply({fail, 0}, kScene, path("out.tif")), halotile::UsageError);
  EXPECT_TRUE(std::filesystem::is_empty(path("")));
}

}  // namespace
