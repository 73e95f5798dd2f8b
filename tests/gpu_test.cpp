// What only a job on a GPU has: several streams, mixed devices, and memory that can run out.
#include <filesystem>

#include "core/error.h"
#include "src/job.h"
#include "tests/support/folder.h"
#include "tests/support/in_memory.h"

#if HALOTILE_HAS_CUDA
#include "core/cuda.h"
#endif

namespace halotile::test {
namespace {

namespace fs = std::filesystem;

class Gpu : public DeviceTest {
 protected:
  void SetUp() override { use("gpu"); }

  // Heavy enough that --device auto takes the GPU.
  Summary denoise(Options options) const {
    options.threads = 1;
    return run(parse_recipe("denoise --weight 9 --iterations 3000"), "datasets/L7_ETMs.tif",
               folder_.path() / "out.tif", options);
  }

  std::string failure_of(const Options& options) const {
    try {
      denoise(options);
    } catch (const JobError& error) {
      EXPECT_TRUE(fs::is_empty(folder_.path()));
      return error.what();
    }
    return "it did not fail";
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(Gpu, ListedTwiceGivesTheSameBits) {
  const Image image = noise({900, 700}, 1, 1);
  const Stages stages = stages_of("denoise --weight 30", image);
  const Outcome twice =
      run_stages(stages, image, {.devices = {false, {0, 0}}, .tile = 128, .threads = 8});
  EXPECT_TRUE(same_bits(twice.image, apply("denoise --weight 30", image)));
}

TEST_F(Gpu, WithTheCpuDiffersByRoundingAlone) {
  const Image image = noise({900, 700}, 1, 1);
  const Stages stages = stages_of("denoise --weight 30", image);
  const Outcome mixed =
      run_stages(stages, image, {.devices = {true, {0}}, .tile = 64, .threads = 8});
  EXPECT_LT(largest_difference(mixed.image, apply("denoise --weight 30", image)), 1e-5 * 255);
}

TEST_F(Gpu, IsTakenAutomaticallyForHeavyWork) { EXPECT_FALSE(denoise({}).devices.gpus.empty()); }

TEST_F(Gpu, RefusesABudgetThatIsTooSmallWithTheAmountNeeded) {
  const std::string failure = failure_of({.device = "gpu", .gpu_memory = 1_MiB});
  const size_t advice = failure.find("give --gpu-memory ");
  ASSERT_NE(advice, std::string::npos) << failure;
  const size_t needed = std::stoull(failure.substr(advice + 18)) * 1_MiB;
  EXPECT_LE(denoise({.device = "gpu", .gpu_memory = needed}).plan.gpu_memory, needed);
}

#if HALOTILE_HAS_CUDA
TEST_F(Gpu, OutOfMemoryFailsCleanlyOrFallsBackToTheCpu) {
  select_gpu(0);
  std::vector<GpuBuffer> hoard;
  for (size_t bytes = 64_GiB; bytes >= 2_MiB;) {
    try {
      hoard.emplace_back(bytes);
    } catch (const GpuError&) {
      bytes /= 2;
    }
  }
  const std::string failure = failure_of({.device = "gpu"});
  EXPECT_NE(failure.find("out of memory"), std::string::npos) << failure;

  const Summary summary = denoise({});
  EXPECT_TRUE(summary.devices.gpus.empty());
  EXPECT_NE(summary.warnings.at(0).find("using the CPU"), std::string::npos);
}
#endif

}  // namespace
}  // namespace halotile::test
