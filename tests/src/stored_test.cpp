// What release 0.1.0 stored keeps working, also after a parameter is added to its operation.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "src/batch/batch.h"
#include "src/job/run.h"
#include "src/measure/compare.h"
#include "src/operations/filter/convolution_stage.h"
#include "tests/support/folder.h"

namespace halotile::test {
namespace {

namespace fs = std::filesystem;

struct StoredJob {
  std::string folder;  // In tests/stored.
  std::string recipe;
  int64_t resumed_tiles = 0;
  double rounding = 0;  // The RMSE that is allowed. Release 0.1.0 had another FFT.
};

// The parameter says whether the operation has gained a parameter.
class Stored : public testing::TestWithParam<std::tuple<StoredJob, bool>> {
 protected:
  Stored() {
    fs::copy("tests/stored/" + job_.folder, folder_.path(), fs::copy_options::recursive);
    fs::copy("datasets/camera.png", path("in.png"));
    const std::array<timespec, 2> times = {{{1'000'000'000, 0}, {1'000'000'000, 0}}};
    utimensat(AT_FDCWD, path("in.png").c_str(), times.data(), 0);  // Git keeps no times.

    const std::string ledger = path("out/.halotile-ledger.jsonl");
    std::string line = (std::ostringstream() << std::ifstream(ledger).rdbuf()).str();
    std::ofstream(ledger) << line.replace(line.find("/scenes"), 7, folder_.path());
    if (std::get<1>(GetParam())) add_gain("1");
  }
  ~Stored() override { register_operation(released_); }

  // --gain multiplies the result.
  void add_gain(const std::string& by_default) const {
    Operation later = released_;
    later.parameters.push_back(
        {.name = "gain", .highest = 9, .default_text = by_default, .when_absent = "1"});
    later.make_stages = [before = released_.make_stages](const Arguments& arguments,
                                                         const ImageShape& input) {
      Stages stages = before(arguments, input);
      if (const double gain = arguments.number("gain"); gain != 1) {
        stages.push_back(convolution_stage({{1, 1}, {gain}}, Border::reflect, false));
      }
      return stages;
    };
    register_operation(later);
  }

  std::string path(const std::string& name) const { return folder_.path() / name; }
  double error_of(const std::string& name) const {
    return compare(path("out/in.tif"), path(name)).rmse;
  }

  BatchSummary batch(const std::string& recipe) const {
    const Recipe parsed = parse_recipe(recipe);
    const BatchOptions options{.to = path("out"), .extension = "tif"};
    return run_batch(parsed, list_batch(parsed, {path("in.png")}, options, options_), options,
                     options_);
  }

  const StoredJob& job_ = std::get<0>(GetParam());
  Operation released_ = *parse_recipe(job_.recipe).steps[0].operation;
  Options options_{.device = "cpu",
                   .tile = 64,
                   .window = Rect{128, 64, 192, 192},
                   .output = {.creation_options = {"BLOCKXSIZE=64", "BLOCKYSIZE=64"}}};
  TemporaryFolder folder_;
};

TEST_P(Stored, RecordGivesTheSamePixels) {
  run(parse_recipe("@" + path("out/in.tif")), path("in.png"), path("again.tif"), options_);
  EXPECT_LE(error_of("again.tif"), job_.rounding);
}

TEST_P(Stored, JournalResumes) {
  const Summary summary = run(parse_recipe(job_.recipe), path("in.png"), path("out.tif"), options_);
  EXPECT_EQ(summary.survey_seconds, 0);
  EXPECT_EQ(summary.reports.at(0).resumed_tiles, job_.resumed_tiles);
  EXPECT_LE(error_of("out.tif"), job_.rounding);
}

TEST_P(Stored, FinishedBatchIsSkipped) { EXPECT_EQ(batch(job_.recipe).skipped, 1); }

TEST_P(Stored, NewDefaultChangesNewJobsAlone) {
  add_gain("0.5");
  run(parse_recipe("@" + path("out/in.tif")), path("in.png"), path("again.tif"), options_);
  EXPECT_LE(error_of("again.tif"), job_.rounding);
  EXPECT_EQ(batch(job_.recipe + " --gain 1").skipped, 1);

  const Summary changed = run(parse_recipe(job_.recipe), path("in.png"), path("out.tif"), options_);
  EXPECT_EQ(std::ranges::count(changed.warnings, "journal-discarded", &Warning::code), 1);
  EXPECT_GT(error_of("out.tif"), 10);
}

INSTANTIATE_TEST_SUITE_P(
    Of, Stored,
    testing::Combine(
        testing::Values(StoredJob{"denoise-tv-1", "denoise --method tv --noise 12", 3},
                        StoredJob{"denoise-dct-1", "denoise --method dct --noise 12", 3},
                        StoredJob{"deblur-1", "deblur --prior tv --psf gaussian:1.5", 2, 0.02}),
        testing::Bool()));

// If this fails, an operation has gained a parameter that lacks its `when_absent`. That would make
// users' finished batches run again.
TEST(StoredFingerprints, AreThoseOfTheRelease) {
  const std::vector<std::string> released = {
      "blur --sigma 1 --border reflect",
      "convolve --kernel 1,2 --border reflect",
      "corners --measure shi-tomasi --sigma 1 --threshold 0.05 --min-distance 10",
      "deblur --fidelity l2 --solver admm",
      "denoise --method tv --solver fgp",
      "denoise --method dct",
      "edges --min-length 0",
      "gradient --operator sobel --component magnitude --border reflect",
      "laplacian --border reflect",
      "median --size 3 --border reflect",
      "recover --method tv",
      "sense --rate 0.25 --seed 0",
      "sharpen --method unsharp --amount 0.6 --sigma 1 --threshold 0 --border reflect"};
  for (const std::string& recipe : released)
    EXPECT_EQ(parse_recipe(recipe).for_fingerprint(), recipe);
}

}  // namespace
}  // namespace halotile::test
