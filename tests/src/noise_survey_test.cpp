// The measurement of noise.
#include <cmath>
#include <numeric>

#include "tests/support/in_memory.h"
#include "tests/support/noise.h"

namespace halotile::test {
namespace {

Image sky_and_coat() { return sample("camera.png").cropped({100, 0, 300, 256}); }
Image town() { return sample("L7_ETMs.tif").cropped({0, 0, 250, 95}); }

Arguments found_in(const Image& image) { return settled("denoise", image).steps[0].arguments(); }

TEST(NoiseSurvey, MeasuresTheLevelGrainAndCorrelationOfNoise) {
  for (const auto& [grain, shared] : {std::pair{0.0, 0.0}, {0.6, 0.7}}) {
    const Arguments found =
        settled("denoise --method dct --joint", with_noise(sky_and_coat(), 2, 8, grain, shared))
            .steps[0]
            .arguments();
    EXPECT_NEAR(found.number("noise"), 8, 0.5);
    EXPECT_NEAR(std::max(found.number("grain"), 0.33), std::max(grain, 0.33), 0.03);
    EXPECT_NEAR(found.number("correlation"), shared, 0.05);
  }
}

TEST(NoiseSurvey, LeavesClippedAndConstantPixelsOutOfTheNoise) {
  Image image = with_noise(sky_and_coat(), 1, 20, 0);
  image.fill(0, [&](int64_t x, int64_t y) {
    return x < 60 ? 77 : std::clamp(image.at(0, x, y), 15.0, 300.0);
  });
  EXPECT_NEAR(settled("denoise --method dct", image).steps[0].arguments().number("noise"), 20, 2);
}

TEST(NoiseSurvey, MeasuresNoiseBetweenStripesThatLeaveNoBlockWhole) {
  Image image = with_noise(sky_and_coat(), 1, 8, 0);
  image.fill(0, [&](int64_t x, int64_t y) { return y % 8 == 0 ? NAN : image.at(0, x, y); });
  EXPECT_NEAR(settled("denoise --method dct", image).steps[0].arguments().number("noise"), 8, 1.2);
}

TEST(NoiseSurvey, MeasuresCoarseGrain) {
  for (const double grain : {1.0, 1.5}) {
    const Arguments found = found_in(with_noise(sky_and_coat(), 1, 10, grain));
    EXPECT_NEAR(found.number("noise"), 10, 0.8) << grain;
    EXPECT_NEAR(found.number("grain"), grain, 0.08);
    EXPECT_EQ(found.number("shot"), 0);
  }
}

TEST(NoiseSurvey, LeavesOutASmoothMargin) {
  const Image picture = with_noise(sky_and_coat(), 1, 10, 0.6);
  Image page = with_noise(Image({500, 400}, 1), 1, 0.7, 0);
  const Rect place = picture.rect().translated(90, 70);
  page.fill(0, [&](int64_t x, int64_t y) {
    return place.contains(x, y) ? picture.at(0, x - place.x, y - place.y) : 230 + page.at(0, x, y);
  });
  EXPECT_NEAR(found_in(page).number("noise"), found_in(picture).number("noise"), 0.4);
}

TEST(NoiseSurvey, MeasuresNoiseThatGrowsWithBrightness) {
  const Arguments found = found_in(with_shot_noise(sample("camera.png"), 2));
  EXPECT_NEAR(found.number("shot"), 2, 0.2);
  EXPECT_NEAR(std::pow(found.number("noise"), 2) / found.number("brightness"), 2, 0.15);
}

TEST(NoiseSurvey, TakesNoTextureForNoise) {
  const std::vector<double> levels = found_in(town()).numbers("noise");
  EXPECT_LT(std::reduce(levels.begin(), levels.end()) / 6, 2);
  EXPECT_LT(found_in(town().first_bands(1)).number("noise"), 2);
}

TEST(NoiseSurvey, TakesNoBlurredTextureForCoarseNoise) {
  const Image forest = sample("L7_ETMs.tif").cropped({0, 0, 200, 200});
  Image infrared(forest.rect().size(), 1);
  infrared.fill(0, [&](int64_t x, int64_t y) { return forest.at(3, x, y); });
  for (const char* blur : {"blur --sigma 1.3", "blur --sigma 2"}) {
    const Arguments found =
        found_in(with_noise(run_stages(stages_of(blur, infrared), infrared, {}).image, 1, 1, 0));
    EXPECT_NEAR(found.number("noise"), 1, 0.2) << blur;
    EXPECT_EQ(found.number("grain"), 0) << blur;
  }
}

TEST(NoiseSurvey, FindsNoneInADrawing) {
  Image rings({200, 200}, 1);
  rings.fill(0, [](int64_t x, int64_t y) {
    return std::fmod(std::hypot(x - 70, y - 90), 23) < 2 ? 0 : 255;
  });
  EXPECT_EQ(found_in(rings).number("noise"), 0);
}

TEST(NoiseSurvey, ErrsHigherForDeblurringThanForDenoising) {
  const Image band = town().first_bands(1);
  const double cautious =
      settled("denoise --method dct", band).steps[0].arguments().number("noise");
  const auto weight = [&](const std::string& options) {
    return settled("deblur --prior tv --psf box:3 " + options, band)
        .steps[0]
        .arguments()
        .number("weight");
  };
  EXPECT_GT(weight(""), weight("--grain 0 --noise " + std::to_string(cautious)));
}

TEST(NoiseSurvey, FindsNoiseUnderTextureThroughTheOtherBands) {
  const Arguments found = found_in(with_noise(town(), 24, 3, 0));
  for (const double level : found.numbers("noise")) EXPECT_NEAR(level, 3, 0.6);
  EXPECT_TRUE(found.flag("joint"));
}

TEST(NoiseSurvey, KeepsUnrelatedBandsApart) {
  const Image camera = sample("camera.png");
  Image pair({200, 200}, 2);
  pair.fill(0, [&](int64_t x, int64_t y) { return camera.at(0, x + 150, y + 50); });
  pair.fill(1, [&](int64_t x, int64_t y) { return camera.at(0, y + 250, x + 290); });
  EXPECT_FALSE(found_in(with_noise(pair, 2, 8, 0)).flag("joint"));
}

}  // namespace
}  // namespace halotile::test
