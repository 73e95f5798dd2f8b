// The public header, through the shared library.
#include <gtest/gtest.h>
#include <halotile/halotile.h>

#include <filesystem>

#include "tests/support/folder.h"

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

}  // namespace
