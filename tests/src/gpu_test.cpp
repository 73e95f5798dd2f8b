// What only a job on a GPU has: several streams, mixed devices, and memory that can run out.
#include <atomic>
#include <cmath>
#include <filesystem>
#include <thread>

#include "core/error.h"
#include "src/batch/batch.h"
#include "src/job/run.h"
#include "src/measure/compare.h"
#include "src/operations/filter/smoothing_stages.h"
#include "src/survey/survey.h"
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

  std::string path(const std::string& name) const { return folder_.path() / name; }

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

// These take the kernels that only a GPU has: ADMM at 1024 x 1024, and direct convolution.
TEST_F(Gpu, FusedDeblurringDiffersFromTheCpusByRoundingAlone) {
  const Image camera = sample("camera.png");
  Image image(Size{1001, 937}, encoding_of(PixelType::float32, 2, NAN));
  for (int band = 0; band < 2; ++band) {
    image.fill(band, [&](int64_t x, int64_t y) {
      const bool hole = band == 1 && std::hypot(x - 500, y - 20) < 40;
      return hole ? NAN : camera.at(0, (x + 100 * band) % 512, y % 512);
    });
  }
  for (const std::string options :
       {"--psf '0,1,2,0;1,8,3,0;0,0,4,1' --weight 0.5",
        "--psf gaussian:1.5 --weight 2 --iterations 7",
        "--psf box:5 --fidelity l1 --weight 0.1 --iterations 6",
        "--psf '0,1,2,0;1,8,3,0;0,0,4,1' --weight 1 --solver nesterov --iterations 9",
        "--psf motion:7,30 --weight 0.1 --fidelity l1 --solver descent --iterations 9",
        "--psf gaussian:1.5 --weight 1 --solver nesterov --iterations 4"}) {
    const Stages stages = stages_of("deblur --range 255 " + options, image);
    EXPECT_LT(largest_difference(run_stages(stages, image, on_device()).image,
                                 run_stages(stages, image, {}).image),
              1e-5 * 255)
        << options;
  }
}

TEST_F(Gpu, DeblursWithTheNetworkAsTheCpuDoes) {
  const Image scene = apply("blur --sigma 1", sample("L7_ETMs.tif"));
  Image image(Size{1101, 637}, encoding_of(PixelType::float32, 4, NAN));
  for (int band = 0; band < 4; ++band) {
    image.fill(band, [&](int64_t x, int64_t y) {
      return band == 1 && std::hypot(x - 500, y - 20) < 40 ? NAN : scene.at(band, x % 340, y % 340);
    });
  }
  for (const bool rgb : {false, true}) {
    const ImageShape shape{.size = {1101, 637}, .bands = 4, .rgb = rgb, .may_have_holes = true};
    Survey blind(shape);
    const Stages stages =
        parse_recipe(
            "deblur --psf '0,1,2,0;1,8,3,0;0,0,4,1' --noise 2 --range 255 --saturation 255")
            .settled(blind)
            .make_stages(shape);
    const double difference = largest_difference(run_stages(stages, image, on_device()).image,
                                                 run_stages(stages, image, {}).image);
    RecordProperty(rgb ? "colour" : "bands", std::to_string(difference / 255));
    EXPECT_LT(difference, 1e-3 * 255) << rgb;
  }
}

TEST_F(Gpu, IsTakenAutomaticallyForHeavyWork) { EXPECT_FALSE(denoise({}).devices.gpus.empty()); }

TEST_F(Gpu, RefusesABudgetThatIsTooSmallWithTheAmountNeeded) {
  const std::string failure = failure_of({.device = "gpu", .gpu_memory = 1_MiB});
  const size_t advice = failure.find("give --gpu-memory ");
  ASSERT_NE(advice, std::string::npos) << failure;
  const size_t needed = std::stoull(failure.substr(advice + 18)) * 1_MiB;
  EXPECT_LE(denoise({.device = "gpu", .gpu_memory = needed}).plan.gpu_memory, needed);
}

// Copies its input, slowly enough to leave a journal. On a GPU it fails in its twentieth tile.
class Failing final : public Stage {
 public:
  Footprint footprint() const override { return {}; }
  double cost() const override { return 1e6; }
  void run(const StageCall& call) const override {
    if (call.queue.on_gpu()) std::this_thread::sleep_for(std::chrono::milliseconds(30));
    if (call.queue.on_gpu() && ++tiles_ == 20)
      throw GpuError("the GPU fell off the bus", "try --device cpu");
    copy_->run(call);
  }
  size_t scratch_bytes(Size input, Size output, bool on_gpu) const override {
    return copy_->scratch_bytes(input, output, on_gpu);
  }

 private:
  std::shared_ptr<const Stage> copy_ = gaussian_stage(0, Border::zero);
  mutable std::atomic<int> tiles_ = 0;
};

TEST_F(Gpu, ThatFailsHandsWhatIsLeftToTheCpu) {
  const Operation failing{.name = "failing",
                          .make_stages = [](const Arguments&, const ImageShape&) {
                            return Stages{std::make_shared<Failing>()};
                          }};
  const Summary summary = run({{make_step(failing, {})}}, "datasets/camera.png", path("out.tif"),
                              {.threads = 1,
                               .tile = 64,
                               .output = {.creation_options = {"BLOCKXSIZE=64", "BLOCKYSIZE=64"}}});
  EXPECT_EQ(summary.warnings.at(0).text, "the GPU fell off the bus; using the CPU");
  EXPECT_EQ(summary.reports[0].resumed_tiles, 19);
  EXPECT_EQ(compare("datasets/camera.png", path("out.tif"), {}).largest_difference, 0);
}

TEST_F(Gpu, ServesABatchOfUnlikeImagesAloneTwiceOverAndWithTheCpu) {
  const std::vector<std::string> inputs = {"datasets/camera.png", "datasets/L7_ETMs.tif"};
  const Recipe recipe = parse_recipe("denoise --weight 9 --iterations 400");
  const auto batch = [&](const std::string& device, Schedule schedule) {
    const std::string to = path(device + std::to_string(static_cast<int>(schedule)));
    const BatchOptions where{.to = to, .extension = "tif"};
    const BatchSummary summary =
        run_batch(recipe, list_batch(recipe, inputs, where, {}), where,
                  {.device = device, .schedule = schedule, .threads = 4, .tile = 200});
    EXPECT_EQ(summary.done, 2) << device;
    return to + "/L7_ETMs.tif";
  };
  const std::string alone = batch("gpu", Schedule::first_to_finish);
  for (const Schedule schedule : {Schedule::first_free, Schedule::first_to_finish}) {
    EXPECT_EQ(compare(alone, batch("gpu:0,gpu:0", schedule), {}).largest_difference, 0);
    EXPECT_LE(compare(alone, batch("cpu,gpu", schedule), {}).largest_difference, 1);
    EXPECT_LE(compare(alone, batch("auto", schedule), {}).largest_difference, 1);
  }
}

#if HALOTILE_HAS_CUDA
// Takes all of the GPU's memory but for `spared`.
std::vector<GpuBuffer> hoard_all_but(size_t spared) {
  select_gpu(0);
  const GpuBuffer kept_free(spared);
  std::vector<GpuBuffer> hoard;
  for (size_t bytes = 64_GiB; bytes >= 2_MiB;) {
    try {
      hoard.emplace_back(bytes);
    } catch (const GpuError&) {
      bytes /= 2;
    }
  }
  return hoard;
}

TEST_F(Gpu, ShortOfMemoryGetsSmallerTilesAndTheSameBits) {
  const std::string bands = path("bands.tif");
  run({}, "datasets/L7_ETMs.tif", bands, {.input = {.bands = std::vector(200, 1)}});
  const Recipe recipe = parse_recipe("blur");
  const Summary roomy = run(recipe, bands, path("roomy.tif"), {.device = "gpu", .threads = 1});
  const auto hoard = hoard_all_but(64_MiB);
  const Summary tight = run(recipe, bands, path("tight.tif"), {.device = "gpu", .threads = 1});
  EXPECT_GT(tight.reports[0].gpu_tiles, roomy.reports[0].gpu_tiles);
  EXPECT_EQ(compare(path("roomy.tif"), path("tight.tif"), {}).largest_difference, 0);
}

TEST_F(Gpu, OutOfMemoryFailsCleanlyOrFallsBackToTheCpu) {
  const auto hoard = hoard_all_but(0);
  const std::string failure = failure_of({.device = "gpu"});
  EXPECT_NE(failure.find("out of memory"), std::string::npos) << failure;

  const Summary summary = denoise({});
  EXPECT_TRUE(summary.devices.gpus.empty());
  EXPECT_NE(summary.warnings.at(0).text.find("using the CPU"), std::string::npos);
}
#endif

}  // namespace
}  // namespace halotile::test
