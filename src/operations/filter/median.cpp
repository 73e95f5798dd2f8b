// The `median` operation, which matches scipy.ndimage.median_filter.
#include "kernels/filter/median.h"

#include <cmath>

#include "src/operations/filter/border.h"
#include "src/recipe/operation.h"

namespace halotile {
namespace {

class MedianStage final : public Stage {
 public:
  MedianStage(int side, Border border) : side_(side), border_(border) {}

  Footprint footprint() const override { return {.reach = side_ / 2, .border = border_}; }
  double cost() const override { return 0.01 * std::pow(side_, 4); }

  void run(const StageCall& call) const override {
    for (int band = 0; band < call.input.count; ++band) {
      run_median({call.input[band], call.output[band], side_, call.holes}, call.queue);
    }
  }

 private:
  int side_;
  Border border_;
};

}  // namespace

Operation median_operation() {
  return {.name = "median",
          .summary = "Remove specks with the median of a square",
          .example = "--size 5",
          .parameters = {{.name = "size",
                          .help = "The side of the square",
                          .kind = Parameter::Kind::integer,
                          .lowest = Median::kSmallest,
                          .highest = Median::kLargest,
                          .default_text = "3",
                          .unit = "pixels"},
                         border_parameter()},
          .make_stages = [](const Arguments& arguments, const ImageShape& /*input*/) -> Stages {
            return {std::make_shared<MedianStage>(arguments.integer("size"), border_in(arguments))};
          },
          .picks_values = true};
}

}  // namespace halotile
