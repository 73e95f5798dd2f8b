// The promises, for a photo in which `retouch` has something to find.
#include <cmath>

#include "tests/support/in_memory.h"

namespace halotile::test {
namespace {

// Specks on a slanted lattice that is too wide to pass for a pattern, and a wavy hair.
Image with_dust(const Image& photo) {
  Image scan = photo;
  scan.fill(0, [&](int64_t x, int64_t y) {
    const int64_t row = y / 47;
    const double speck = std::hypot((x + row * row * 17) % 59 - 20, y % 47 - 23);
    const double hair = std::abs(static_cast<double>(x) - 60 - 20 * std::sin(0.03 * y));
    const double cover = std::clamp(std::max(2.5 - speck, 1.3 - hair), 0.0, 1.0);
    return std::lerp(photo.at(0, x, y), 250.0, cover);
  });
  return scan;
}

class Retouching : public OnEachDevice {
 protected:
  const Image photo_ = sample("camera.png").cropped({0, 0, 250, 330});
  const Image scan_ = with_dust(photo_);
};

TEST_P(Retouching, RemovesMostOfTheDamageWhateverTheTiles) {
  const Image whole = apply("retouch --white 255", scan_, {.tile = 4096});
  EXPECT_LT(rms_difference(whole, photo_), rms_difference(scan_, photo_) / 2.5);  // 8 dB.
  EXPECT_TRUE(same_bits(apply("retouch --white 255", scan_, {.tile = 100}), whole));
}

TEST_P(Retouching, DevicesFindNearlyTheSameMarks) {
  const Stages stages = stages_of("retouch --mask-only --sensitivity 1 --white 255", scan_);
  const Image here = run_stages(stages, scan_, on_device()).image;
  EXPECT_LT(count_differences(here, run_stages(stages, scan_, {}).image, 0.5),
            scan_.size().area() / 2000);
}

INSTANTIATE_ON_EACH_DEVICE(Retouching);

}  // namespace
}  // namespace halotile::test
