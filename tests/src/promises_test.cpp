// Holds every operation to the promises, on every device. An operation is covered once it is
// listed.
#include <cfloat>
#include <cmath>

#include "kernels/simd.h"
#include "src/recipe/operation.h"
#include "tests/support/in_memory.h"

namespace halotile::test {
namespace {

// Weights from 1 to 9, which are or are not the product of a column and a row.
std::string typed_kernel(Size size, bool separable) {
  std::string text;
  for (int64_t i = 0; i < size.area(); ++i) {
    const int64_t x = i % size.width;
    const int64_t y = i / size.width;
    if (i > 0) text += x == 0 ? ';' : ',';
    text += std::to_string(separable ? (1 + x % 3) * (1 + y % 2) : 1 + i * i % 9);
  }
  return text;
}

// Each operation's example, and the options that take it down another path.
std::vector<std::string> example_recipes() {
  std::vector<std::string> recipes = {
      "blur --sigma 3 --recursive",
      "blur --box 6",
      "convolve --normalize --kernel " + typed_kernel({9, 7}, true),
      "convolve --normalize --kernel " + typed_kernel({18, 17}, false),
      "corners --measure harris --min-distance 3",
      "edges --recursive --sigma 1 --low 20 --high 60 --min-length 12",
      "median --size 4",
      "sense --block 8 --rate 0.4 ! recover --method cosamp --iterations 3",
      "sense --block 12 ! recover --iterations 3",
      "sharpen --method laplacian",
      "denoise --joint --weight 15 --iterations 12",
      "denoise --solver descent --weight 15 --iterations 12",
      "denoise --method dct --joint --noise 8",
      "denoise --noise 8 --shot 0.3 --grain 0 --correlation 0",
      "denoise --network photo --white 255 --noise 8",
      "deblur --psf gaussian:0.8 --noise 4",
      "deblur --psf box:3 --fidelity l1 --weight 0.3 --iterations 8",
      "deblur --psf motion:4,30 --weight 2 --solver nesterov --iterations 4"};
  for (const Operation& operation : operations()) {
    if (operation.name == "sense" || operation.name == "recover") continue;  // They are above.
    recipes.push_back(operation.name + " " + operation.example);
  }
  return recipes;
}

bool in_hole(int64_t x, int64_t y) { return std::hypot(x - 66, y - 60) < 21 || (x == 5 && y == 5); }

// Part of a real scene, with a hole, a band's own hole and a patch that is partly transparent.
Image troubled_scene() {
  Image image = sample("L7_ETMs.tif").cropped({20, 30, 300, 270}).as(Encoding::working(2, true));
  image.fill(2, [](int64_t x, int64_t y) {
    if (in_hole(x, y)) return 0.0;
    return x > 250 && y > 230 ? static_cast<double>(x + y) / 600 : 1;
  });
  image.set(1, 200, 64, NAN);
  return image;
}

class Promise : public DeviceTest,
                public testing::WithParamInterface<std::tuple<std::string, std::string>> {
 protected:
  void SetUp() override { use(std::get<1>(GetParam())); }
  static const std::string& recipe() { return std::get<0>(GetParam()); }
  static bool fills() { return recipe().starts_with("fill"); }
  Image run(const Image& image, const Settings& settings = {}) const {
    return apply(recipe(), image, settings);
  }

  // An image whose valid pixels are all alike stays so. Its derivatives are zero.
  testing::AssertionResult stays_flat(const Image& flat, const Settings& settings = {}) const {
    const Image result = run(flat, settings);
    if (!output_shape_of(recipe(), flat).derived) return same_bits(result, flat);
    Image expected =
        apply("blur --sigma 0", flat, {.output = Encoding::working(flat.encoding().bands(), false)})
            .first_bands(result.planes());
    const bool recovers = recipe().starts_with("sense");
    const double gain = recovers || recipe().starts_with("convolve") ? 1 : 0;
    for (int band = 0; band < expected.planes(); ++band) {
      expected.fill(band, [&](int64_t x, int64_t y) { return gain * expected.at(band, x, y); });
    }
    const double error = largest_difference(result, expected);
    // Recovery solves for the constant, and so cannot help rounding it.
    return error <= (recovers ? 1e-5 * flat.at(0, 66, 25) : 0)
               ? testing::AssertionSuccess()
               : testing::AssertionFailure() << error;
  }

  // To the bit if the reach is finite. Otherwise within 0.2% of the range, further than one halo
  // from the border. Along a side that is too short to have such pixels, all are compared.
  static testing::AssertionResult agree(const Image& tiled, const Image& whole) {
    const Footprint footprint = stages_of(recipe(), whole).back()->footprint();
    if (footprint.bounded) return same_bits(tiled, whole);
    const int64_t halo = footprint.reach * footprint.output_pixels;
    const auto [width, height] = whole.rect().size();
    const int64_t left = width > 2 * halo ? halo : 0;
    const int64_t top = height > 2 * halo ? halo : 0;
    const Rect inside{whole.rect().x + left, whole.rect().y + top, width - 2 * left,
                      height - 2 * top};
    if (inside.empty()) return testing::AssertionFailure() << "there is nothing to compare";
    const double error = largest_difference(tiled.cropped(inside), whole.cropped(inside));
    if (error < 0.002 * 255 && std::isfinite(largest_difference(tiled, whole)))
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "they differ by " << error << " inside";
  }
};

// The promises that depend on how a loop is vectorised.
class VectorPromise : public Promise {};

TEST_P(VectorPromise, TilesAndThreadsDoNotShow) {
  const Image image = troubled_scene().cropped({160, 30, 140, 240});
  EXPECT_TRUE(agree(run(image, {.tile = 100}), run(image, {.tile = 4096})));
  EXPECT_TRUE(
      same_bits(run(image, {.tile = 100, .threads = 1}), run(image, {.tile = 100, .threads = 3})));
}

TEST_P(Promise, TilesOfAnySizeDoNotShow) {
  for (const Image& image : {sample("L7_ETMs.tif").first_bands(1), troubled_scene()}) {
    const Image whole = run(image, {.tile = 4096, .threads = 1});
    for (const auto& [tile, threads] : {std::pair{64, 5}, {100, 2}, {257, 1}}) {
      EXPECT_TRUE(agree(run(image, {.tile = tile, .threads = threads}), whole)) << tile;
    }
  }
}

TEST_P(Promise, ATileThinnerThanTheHaloDoesNotShow) {
  for (const Size size : {Size{257, 257}, Size{5, 2}, Size{1, 1}, Size{1, 300}}) {
    const Image image = sample("camera.png").cropped(Rect::of(size));
    EXPECT_TRUE(agree(run(image, {.tile = 256}), run(image, {.tile = 1000}))) << size.width;
  }
}

TEST_P(Promise, AWindowEqualsThatPartOfTheWhole) {
  const Image image = troubled_scene();
  const Rect window{51, 73, 220, 190};
  EXPECT_TRUE(same_bits(run(image, {.window = window}), run(image).cropped(window)));
}

TEST_P(Promise, AChainEqualsItsStepsOneByOne) {
  const Image image = troubled_scene().cropped({0, 0, 130, 110});
  const std::string step = settled(recipe(), image).resolved();
  const Settings tiled{.tile = 70};
  const std::string first = parse_recipe(step).points() ? "median" : step;
  EXPECT_TRUE(same_bits(apply(first + " ! blur ! " + step, image, tiled),
                        apply(step, apply("blur", apply(first, image, tiled)), tiled)));
}

TEST_P(VectorPromise, DevicesDifferByRoundingAlone) {
  const Image image = troubled_scene();
  const Stages stages = stages_of(recipe(), image);
  const Image here = run_stages(stages, image, on_device()).image;
  use_instruction_set("");
  const Image best = run_stages(stages, image, {}).image;
  const bool is_learned = recipe().starts_with("denoise --n") ||
                          recipe().starts_with("despeckle") || recipe().ends_with("0.8 --noise 4");
  if (is_learned && !on_device().devices.gpus.empty()) {
    // A GPU runs the networks in float16. docs/denoising.md states this limit.
    EXPECT_LT(largest_difference(here, best), 1e-3 * 255);
    RecordProperty("difference", std::to_string(largest_difference(here, best)));
  } else if (stages.back()->footprint().blends) {
    EXPECT_LT(largest_difference(here, best), 1e-5 * 255);
  } else {
    // Rounding may tip a pixel over a threshold, or settle a near tie the other way.
    EXPECT_LT(count_differences(here, best, 1e-5 * 255), image.size().area() / 5000);
  }
}

TEST_P(Promise, AConstantStaysConstantAroundAHoleAcrossASeam) {
  for (const PixelValue nodata : {PixelValue{-3.4e38F}, PixelValue{-9999}, PixelValue{NAN}}) {
    Image image({130, 110}, encoding_of(PixelType::float32, 1, nodata));
    image.fill(
        0, [&](int64_t x, int64_t y) { return in_hole(x, y) ? static_cast<double>(nodata) : 100; });
    if (fills()) {
      const Image result = run(image, {.tile = 64});
      image.fill(0, [](int64_t, int64_t) { return 100; });
      EXPECT_TRUE(same_bits(result, image));
    } else {
      EXPECT_TRUE(stays_flat(image, {.tile = 64})) << static_cast<double>(nodata);
    }
  }
}

TEST_P(Promise, WhatIsHiddenInfluencesNothing) {
  const Image scene = sample("L7_ETMs.tif").cropped({0, 0, 130, 110});
  const Image other = noise(scene.size(), 1, 2);
  Encoding by_mask = encoding_of(PixelType::uint8, 1);
  by_mask.masks = 1;
  const Encoding by_alpha{.type = PixelType::uint8, .nodata = {{}}, .alpha = 1, .opaque = 255};
  for (const Encoding& encoding : {by_mask, by_alpha}) {
    Image image = scene.as(encoding);
    image.fill(1, [](int64_t x, int64_t y) { return in_hole(x, y) ? 0 : 255; });
    Image changed = image;
    changed.fill(0,
                 [&](int64_t x, int64_t y) { return (in_hole(x, y) ? other : image).at(0, x, y); });
    const Image result = run(image, {.tile = 64});
    EXPECT_TRUE(same_bits(run(changed, {.tile = 64}), result));
    const auto is_shown = [&](int64_t x, int64_t y) {
      return output_shape_of(recipe(), image).derived ? !std::isnan(result.at(0, x, y))
                                                      : result.at(1, x, y) == 255;
    };
    EXPECT_EQ(is_shown(66, 60), fills());
    EXPECT_TRUE(is_shown(6, 5));
  }

  Image with_nan = scene.first_bands(1);
  Image with_infinity = with_nan;
  with_nan.set(0, 64, 64, NAN);
  with_infinity.set(0, 64, 64, -INFINITY);
  EXPECT_TRUE(same_bits(run(with_nan), run(with_infinity)));
}

TEST_P(Promise, AWhiteDiscOnTransparentBlackStaysWhite) {
  Image disc({130, 110},
             {.type = PixelType::uint8, .nodata = {{}, {}, {}}, .alpha = 3, .opaque = 255});
  const auto cover = [](int64_t x, int64_t y) {
    return std::floor(std::clamp(40 - std::hypot(x - 66, y - 60), 0.0, 3.0) * 85);
  };
  disc.fill(3, cover);
  for (int band = 0; band < 3; ++band) {
    disc.fill(band, [&](int64_t x, int64_t y) { return cover(x, y) > 0 ? 255 : 0; });
  }
  EXPECT_TRUE(stays_flat(disc, {.tile = 48}));
}

TEST_P(Promise, TheUpperHalfOfUint16Survives) {
  for (const double value : {65535, 40000}) {
    Image image({90, 70}, encoding_of(PixelType::uint16, 1));
    image.fill(0, [&](int64_t, int64_t) { return value; });
    EXPECT_TRUE(stays_flat(image));
  }
}

TEST_P(Promise, TheStoredTypeDoesNotEnterTheArithmetic) {
  const Image floats = sample("camera.png").cropped({200, 100, 90, 70});
  const Image expected = run(floats);
  for (const PixelType type :
       {PixelType::uint8, PixelType::uint16, PixelType::int32, PixelType::float64}) {
    EXPECT_TRUE(
        same_bits(run(floats.as(encoding_of(type, 1)), {.output = floats.encoding()}), expected));
  }
}

TEST_P(Promise, AValidPixelStaysValidHoweverExtreme) {
  const Image signs = noise({70, 70}, 1, 3);
  Image image(signs.size(), 1);
  image.fill(0, [&](int64_t x, int64_t y) { return signs.at(0, x, y) < 128 ? -FLT_MAX : FLT_MAX; });
  EXPECT_TRUE(std::isfinite(largest_difference(run(image), signs)));
}

// For operations whose error falls smoothly from a tile's edge, so that a step stands out.
class ShortHalo : public Promise {};

// The largest step across a seam must be no worse than the steps beside it.
TEST_P(ShortHalo, LeavesNoStepAtTheSeams) {
  const Image image = sample("camera.png").cropped({100, 60, 256, 256});
  const Image exact = run(image);
  const auto step_ratio = [&](int64_t halo) {
    const Image tiled = run(image, {.tile = 64, .halo = halo});
    const auto error = [&](int64_t x, int64_t y) { return tiled.at(0, x, y) - exact.at(0, x, y); };
    const auto steps_before = [&](int64_t offset) {
      double squares = 0;
      for (int64_t at = 64 + offset; at < 224; at += 64) {
        for (int64_t i = 0; i < 256; ++i) {
          squares += std::pow(error(at, i) - error(at - 1, i), 2) +
                     std::pow(error(i, at) - error(i, at - 1), 2);
        }
      }
      return std::sqrt(squares);
    };
    return steps_before(0) /
           std::max({steps_before(-2), steps_before(-1), steps_before(1), steps_before(2)});
  };
  EXPECT_LT(step_ratio(6), 1.25);
  EXPECT_GT(step_ratio(0), 1.5) << "with nothing to feather, this measure should see the seams";
}

std::string name_of(const testing::TestParamInfo<Promise::ParamType>& test) {
  const auto& [recipe, device] = test.param;
  return test_name(recipe.substr(0, 72) + "_" + device);
}

INSTANTIATE_TEST_SUITE_P(Of, ShortHalo,
                         testing::Combine(testing::Values("blur --sigma 2", "denoise --weight 15"),
                                          testing::ValuesIn(device_names())),
                         name_of);
INSTANTIATE_TEST_SUITE_P(Of, Promise,
                         testing::Combine(testing::ValuesIn(example_recipes()),
                                          testing::Values(instruction_sets().front(), "gpu")),
                         name_of);
INSTANTIATE_TEST_SUITE_P(Of, VectorPromise,
                         testing::Combine(testing::ValuesIn(example_recipes()),
                                          testing::ValuesIn(device_names())),
                         name_of);

}  // namespace
}  // namespace halotile::test
