// Sampling and the line search.
#include <fmt/format.h>

#include <atomic>
#include <cmath>

#include "src/survey/line_search.h"
#include "src/survey/survey.h"
#include "tests/support/in_memory.h"
#include "tests/support/noise.h"

namespace halotile::test {
namespace {

// An image of any size that takes no memory. Only `valid` is, and each pixel there is its column.
class Ramp final : public ChunkReader {
 public:
  Ramp(Size size, const Rect& valid)
      : layout_{{Rect::of(size), {512, 512}}, PixelType::float32, 1}, valid_(valid) {}

  ChunkLayout layout() const override { return layout_; }
  void read(const RawPlanes& chunk) override {
    ++reads;
    fill_plane(chunk, 0, NAN);
    const Rect part = chunk.rect.clipped(valid_);
    for (int64_t y = part.y; y < part.bottom(); ++y) {
      for (int64_t x = part.x; x < part.right(); ++x)
        *chunk.plane<float>(0).at(x, y) = static_cast<float>(x);
    }
  }

  std::atomic<int> reads = 0;

 private:
  ChunkLayout layout_;
  Rect valid_;
};

Survey survey_of(const std::shared_ptr<Ramp>& ramp) {
  return Survey({ramp->layout().grid.area.size(), 1},
                Survey::Means{.input = {Encoding::working(1, false), {ramp}}, .threads = 2});
}

TEST(Survey, ReadsNoMoreOfALargerImageAndCoversAllOfIt) {
  for (const Size size : {Size{20'000, 20'000}, Size{9'000'000, 9'000'000}, Size{500'000, 300}}) {
    const auto ramp = std::make_shared<Ramp>(size, Rect::of(size));
    Survey survey = survey_of(ramp);
    EXPECT_NEAR(survey.spreads()[0].range / static_cast<double>(size.width), 1, 0.05);
    EXPECT_LE(ramp->reads, 64);
  }
}

TEST(Survey, LooksFurtherWhereMostOfTheImageIsEmpty) {
  const auto ramp = std::make_shared<Ramp>(Size{100'000, 100'000}, Rect{0, 0, 100'000, 4000});
  EXPECT_FALSE(survey_of(ramp).patches().empty());
  EXPECT_LE(ramp->reads, 8 * 64);
}

Image photo() { return sample("camera.png").cropped({100, 0, 300, 256}); }

TEST(Survey, SeesWhatTheStepsBeforeItMake) {
  const Image noisy = with_noise(photo(), 1, 8, 0);
  const Image blurred = run_stages(stages_of("blur --sigma 0.6", noisy), noisy, {}).image;
  EXPECT_EQ(settled("blur --sigma 0.6 ! denoise", noisy).resolved(),
            "blur --sigma 0.6 --border reflect ! " + settled("denoise", blurred).resolved());
}

TEST(Survey, DependsOnNeitherTheFilesLayoutNorTheThreads) {
  const Image noisy = with_noise(photo(), 1, 8, 0);
  EXPECT_EQ(
      settled("denoise", noisy, {.threads = 1, .chunk = {16, 7}, .sequential = true}).resolved(),
      settled("denoise", noisy, {.threads = 5}).resolved());
}

TEST(LineSearch, ClimbsOffValuesThatChangeNothing) {
  LineSearch search({.start = 0.01, .lowest = 1e-4, .highest = 100, .refinements = 3});
  while (!search.done()) search.tell(std::min(std::abs(std::log(search.value() / 5)), 2.0));
  EXPECT_NEAR(search.value(), 5, 0.5);
}

TEST(LineSearch, FindsTheLeastCostOrTheLimitNearestIt) {
  for (const auto& [best, expected] :
       {std::pair{0.037, 0.037}, {1.2, 1.2}, {55.0, 55.0}, {1e-9, 0.01}, {1e9, 100.0}}) {
    LineSearch search({.start = 1, .lowest = 0.01, .highest = 100, .refinements = 3});
    int trials = 0;
    for (; !search.done() && trials < 100; ++trials)
      search.tell(search.value() / best + best / search.value());
    EXPECT_NEAR(search.value() / expected, 1, 0.02);
    EXPECT_LE(trials, 13);
  }
}

}  // namespace
}  // namespace halotile::test
