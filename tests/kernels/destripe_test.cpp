#include "tests/support/in_memory.h"

namespace halotile::test {
namespace {

class Destriping : public DeviceTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { use(GetParam()); }
};

TEST_P(Destriping, TakesEachLinesOffsetAndGainOff) {
  Image image({3, 3}, 1);
  image.fill(0, [](int64_t /*x*/, int64_t /*y*/) { return 100; });
  const std::array<double, 3> corrected = {99, 52, 122};
  for (const bool in_rows : {false, true}) {
    Image expected = image;
    expected.fill(0, [&](int64_t x, int64_t y) { return corrected.at(in_rows ? y : x); });
    const std::string recipe = "destripe --stripes 1,-2,3;0,0.5,-0.25 --direction ";
    EXPECT_TRUE(same_bits(apply(recipe + (in_rows ? "rows" : "columns"), image), expected));
  }
}

INSTANTIATE_TEST_SUITE_P(On, Destriping, testing::ValuesIn(device_names()),
                         [](const auto& test) { return test_name(test.param); });

}  // namespace
}  // namespace halotile::test
