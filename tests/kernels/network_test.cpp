// The networks' schedules against a plain sum, and what learned denoising does with them.
#include <fmt/format.h>

#include <cmath>
#include <random>
#include <utility>

#include "kernels/network/unet.h"
#include "kernels/simd.h"
#include "tests/support/in_memory.h"
#include "tests/support/noise.h"

namespace halotile::test {
namespace {

// One level's cells, in double precision.
struct PlainCells {
  PlainCells(Size cells, int count) : size(cells), channels(count), values(cells.area() * count) {}

  double& at(int64_t x, int64_t y, int channel) {
    return values[(y * size.width + x) * channels + channel];
  }

  Size size;
  int channels;
  std::vector<double> values;
};

// Adds one layer's result to `to`.
void add_layer(Network network, int index, PlainCells& from, PlainCells& to) {
  const unet::Layer& layer = unet::kLayers[index];
  const Size coarse = layer.role == unet::Role::up ? from.size : to.size;
  const int side = layer.resamples() ? 2 : 3;
  for (int i = 0; i < side * side * to.channels * from.channels; ++i) {
    const int input = i % from.channels;
    const int output = i / from.channels % to.channels;
    const int tap = i / from.channels / to.channels;
    const int row = tap / side;
    const int column = tap % side;
    const double weight =
        layer.role == unet::Role::up
            ? unet::weight_of(network, index, tap * to.channels + output, 0, 0, input)
        : layer.role == unet::Role::down
            ? unet::weight_of(network, index, output, 0, 0, tap * from.channels + input)
            : unet::weight_of(network, index, output, row, column, input);
    for (int64_t y = 0; y < coarse.height; ++y) {
      for (int64_t x = 0; x < coarse.width; ++x) {
        if (layer.role == unet::Role::up) {
          to.at(2 * x + column, 2 * y + row, output) += weight * from.at(x, y, input);
        } else if (layer.role == unet::Role::down) {
          to.at(x, y, output) += weight * from.at(2 * x + column, 2 * y + row, input);
        } else if (Rect::of(coarse).contains(x + column - 1, y + row - 1)) {
          to.at(x, y, output) += weight * from.at(x + column - 1, y + row - 1, input);
        }
      }
    }
  }
}

PlainCells plain_network(Network network, PlainCells features, const Rect& pixels) {
  const auto empty = [&](int level) {
    return PlainCells(unet::cells_over(pixels, level).size(), unet::kWidths[level]);
  };
  int index = 0;
  const auto add_pair = [&](PlainCells& trunk, int level) {
    PlainCells branch = empty(level);
    add_layer(network, index++, trunk, branch);
    for (double& value : branch.values) value = std::max(value, 0.0);
    add_layer(network, index++, branch, trunk);
  };
  std::vector trunks{empty(0), empty(1), empty(2)};
  for (int level = 0; level < 3; ++level) {
    add_layer(network, index++, level == 0 ? features : trunks[level - 1], trunks[level]);
    add_pair(trunks[level], level);
  }
  std::ranges::fill(features.values, 0);
  for (int level = 2; level >= 0; --level) {
    add_pair(trunks[level], level);
    add_layer(network, index++, trunks[level], level == 0 ? features : trunks[level - 1]);
  }
  return features;
}

TEST(Network, EqualsAPlainSumOnEveryInstructionSet) {
  // The coarsest level begins at an odd cell, and so in the middle of one of Winograd's blocks.
  const Rect pixels{8, 24, 32, 24};
  PlainCells features(unet::cells_over(pixels, 0).size(), unet::kFeatures);
  std::mt19937 random(1);
  for (double& value : features.values) value = std::normal_distribution<float>(0, 0.5)(random);
  std::vector<std::byte> memory(scratch_bytes_of<unet::Workspace<float>>(pixels));
  for (const Network network :
       {Network::measured, Network::photo, Network::deblur, Network::deblur_later}) {
    const PlainCells expected = plain_network(network, features, pixels);
    for (const std::string& name : instruction_sets()) {
      use_instruction_set(name);
      std::ranges::fill(memory, std::byte{0xFF});
      Scratch scratch(memory.data());
      const auto space = unet::Workspace<float>::in(scratch, pixels);
      std::ranges::copy(features.values, space.features().data);
      unet::run(network, {pixels, space.domain}, space);
      for (size_t i = 0; i < expected.values.size(); ++i) {
        ASSERT_NEAR(space.features().data[i], expected.values[i], 1e-4) << name;
      }
    }
  }
  use_instruction_set("");
}

TEST(Network, GivesAnAlignedSquareTheSameBitsFromItsReachAlone) {
  const Rect square{64, 96, unet::kAlignment, unet::kAlignment};
  const Rect whole = square.grown(unet::kReach).aligned(unet::kLargestCell);
  const auto result_for = [&](const Rect& wanted) {
    std::vector memory(scratch_bytes_of<unet::Workspace<float>>(whole), std::byte{0xFF});
    Scratch scratch(memory.data());
    const auto space = unet::Workspace<float>::in(scratch, whole);
    const unet::Regions regions(wanted, space.domain);
    const auto for_each_in = [&](const Rect& cells, const auto& visit) {
      for (int64_t i = 0; i < cells.area() * unet::kFeatures; ++i) {
        const int64_t cell = i / unet::kFeatures;
        float* channels =
            space.features().at(cells.x + cell % cells.width, cells.y + cell / cells.width);
        visit(channels[i % unet::kFeatures]);
      }
    };
    for_each_in(regions.features, [&](float& value) {
      value = static_cast<float>(std::sin(std::pow(&value - space.features().data, 1.5)));
    });
    unet::run(Network::photo, regions, space);
    std::vector<float> values;
    for_each_in(unet::cells_over(square, 0), [&](float value) { values.push_back(value); });
    return values;
  };
  EXPECT_EQ(result_for(square), result_for(whole));
}

class Learned : public DeviceTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { use(GetParam()); }

  static Image face() { return sample("camera.png").cropped({150, 60, 160, 128}); }
  static Image bands() { return sample("L7_ETMs.tif").cropped({10, 5, 110, 90}); }

  // Returns the error that is left, as a share of the error before.
  double share_left(const std::string& options, const Image& clean, const Image& noisy) const {
    return rms_difference(apply("denoise " + options, noisy), clean) / rms_difference(noisy, clean);
  }
};

TEST_P(Learned, BeatsTheOtherMethodsOnWhiteAndCoarseNoise) {
  for (const double grain : {0, 1}) {
    const Image noisy = with_noise(face(), 1, 15, grain);
    const std::string told = "--noise 15 --grain " + std::to_string(grain);
    EXPECT_LT(share_left(told, face(), noisy),
              0.96 * share_left(told + " --method dct", face(), noisy));
  }
}

TEST_P(Learned, FindsAPhotosNoiseByItself) {
  const Image noisy = with_noise(face(), 3, 12, 0.6);
  const Image clean = with_noise(face(), 3, 0, 0);
  EXPECT_LT(share_left("--network photo", clean, noisy),
            share_left("--method dct --noise 12 --grain 0.6", clean, noisy));
}

TEST_P(Learned, GivesTheSameResultInAnyUnits) {
  const Image noisy = with_noise(face(), 1, 10, 0);
  const Image expected = apply("denoise --noise 10 --grain 0", noisy);
  Image scaled = noisy;
  scaled.fill(0, [&](int64_t x, int64_t y) { return noisy.at(0, x, y) * 1e-20; });
  scaled = apply("denoise --noise 1e-19 --grain 0", scaled);
  scaled.fill(0, [&](int64_t x, int64_t y) { return scaled.at(0, x, y) * 1e20; });
  EXPECT_LT(rms_difference(scaled, expected), 0.02);
}

TEST_P(Learned, RemovesMoreAsTheStrengthRisesFromNothing) {
  const Image noisy = with_noise(face(), 1, 8, 0);
  for (const std::string network : {"photo", "measured"}) {
    const auto result = [&](const std::string& strength) {
      return apply(fmt::format("denoise --noise 8 --network {} --strength {}", network, strength),
                   noisy);
    };
    EXPECT_TRUE(same_bits(result("0"), noisy));
    double removed = 0;
    for (const std::string strength : {"0.5", "1", "2", "3"}) {
      const double before = std::exchange(removed, rms_difference(result(strength), noisy));
      EXPECT_GT(removed, 1.01 * before) << network << " " << strength;
    }
  }
}

TEST_P(Learned, KeepsTheMeanOfAFewPhotons) {
  Image dim({128, 128}, 1);
  dim.fill(0, [](int64_t, int64_t) { return 4; });
  const Image noisy = with_shot_noise(dim, 1);
  const Image result = apply("denoise --shot 1 --grain 0", noisy);
  double change = 0;
  for (int64_t i = 0; i < dim.size().area(); ++i) {
    change += result.at(0, i % 128, i / 128) - noisy.at(0, i % 128, i / 128);
  }
  EXPECT_NEAR(change / static_cast<double>(dim.size().area()), 0, 0.05);
  EXPECT_LT(rms_difference(result, dim), 0.3);
}

TEST_P(Learned, GainsFromRelatedBands) {
  const Image noisy = with_noise(bands(), 6, 10, 0);
  EXPECT_LT(share_left("", bands(), noisy), 0.9 * share_left("--joint=no", bands(), noisy));
}

TEST_P(Learned, KeepsASpectrumThatTheComponentsLack) {
  Image clean = bands();
  clean.set(1, 50, 40, clean.at(1, 50, 40) + 150);
  const Image result =
      apply("denoise --noise 5 --grain 0 --components 1,1,1,1,1,1", with_noise(clean, 6, 5, 0));
  // Without the minor components, the second band would be 125 too low, and the others 25 too high.
  for (int band = 0; band < 6; ++band) {
    EXPECT_NEAR(result.at(band, 50, 40), clean.at(band, 50, 40), 20) << band;
  }
}

TEST_P(Learned, DenoisesTheOtherBandsWhereOneIsInvalid) {
  Image noisy = with_noise(bands(), 6, 10, 0);
  noisy.fill(5, [&](int64_t x, int64_t y) { return x < 20 ? NAN : noisy.at(5, x, y); });
  const Image result = apply("denoise --noise 10 --grain 0", noisy);
  const auto part = [](const Image& image) { return image.cropped({0, 0, 20, 90}).first_bands(5); };
  EXPECT_LT(rms_difference(part(result), part(bands())), 7);
  EXPECT_TRUE(std::isnan(result.at(5, 19, 0)));
}

INSTANTIATE_TEST_SUITE_P(On, Learned, testing::Values(instruction_sets().front(), "gpu"),
                         [](const auto& test) { return test_name(test.param); });

}  // namespace
}  // namespace halotile::test
