#include "src/measure/moments.h"

#include <cmath>

#include "core/error.h"
#include "kernels/moments/moments.h"
#include "src/job/run.h"
#include "src/operations/filter/grey_stage.h"

namespace halotile {
namespace {

constexpr int64_t kCell = CellMoments::kCell;

class CellStage final : public Stage {
 public:
  explicit CellStage(const Rect& region) : region_(region) {}

  ImageShape output_shape(const ImageShape& input) const override {
    ImageShape cells = input.derive(CellMoments::kBands);
    cells.size = {ceil_div(input.size.width, kCell), ceil_div(input.size.height, kCell)};
    return cells;
  }
  Footprint footprint() const override { return {.input_pixels = kCell}; }
  bool needs_true_values() const override { return true; }
  double cost() const override { return 1.5; }

  void run(const StageCall& call) const override {
    run_cell_moments({call.input[0].cropped(call.input.rect().clipped(region_)), call.output},
                     call.queue);
  }

 private:
  Rect region_;
};

class MomentsDestination final : public RecordingDestination {
 public:
  MomentsDestination(Size image, const Rect& region, Invariants& result)
      : RecordingDestination(needs_of(image, region), sizeof(Moments)),
        image_(image),
        result_(result) {}

  void describe(Summary& summary) const override { summary.size = image_; }
  BlockSink& begin(const std::string& /*record*/, const Control& control) override {
    return start_recording(control);
  }

  void finish(const Control& /*control*/) override {
    Moments total;
    for (int64_t block = 0; block < layout().grid.count(); ++block) {
      Moments part;
      records().get(offset_of(block), part);
      total.add(part);
    }
    result_ = total.invariants();
  }

 private:
  static Needs needs_of(Size image, const Rect& region) {
    const Rect cells = Grid{Rect::of(image), {kCell, kCell}}.touched_by(region);
    const Grid blocks{cells, cells.size().clipped({16, 16})};
    const Encoding encoding = Encoding::working(CellMoments::kBands, false);
    return {.blocks = {blocks, encoding, encoding.bytes(blocks.cell)}};
  }

  void encode(Block& block) override {
    const RawPlanes values = block.pixels.values();
    const Planes<const float> cells{values.plane<float>(0).view(), values.rect.area(),
                                    values.count};
    records().put(offset_of(layout().grid.index_of(values.rect)), Moments::of_cells(cells, image_));
  }

  Size image_;
  Invariants& result_;
};

// Returns the invariants after the first, as ratios that are proportional to a moment. Each of the
// last three is an amplitude times a cosine. Only the amplitude's root is taken, so that the ratio
// passes smoothly through zero.
std::array<double, 6> shape_ratios(const Invariants& hu) {
  const double size = std::abs(hu[0]);
  if (size == 0) return {};
  const double oval = std::sqrt(hu[1]) / size;
  const double triangle = std::sqrt(hu[2] / size) / size;
  const double skew = std::sqrt(hu[3] / size) / size;
  const auto rooted = [&](double value, int power_of_size, double amplitude, double degree) {
    const double divisor = std::pow(size, power_of_size) * std::pow(amplitude, 1 - 1 / degree);
    return divisor > 0 ? value / divisor : 0;
  };
  const double odd = triangle * std::pow(skew, 3);
  return {oval,
          triangle,
          skew,
          rooted(hu[4], 6, odd, 4),
          rooted(hu[5], 4, oval * skew * skew, 3),
          rooted(hu[6], 6, odd, 4)};
}

}  // namespace

Measurement measure_moments(const Recipe& recipe, const std::string& input,
                            const Options& options) {
  const Operation summing{
      .name = "moments", .make_stages = [&](const Arguments& /*none*/, const ImageShape& shape) {
        Stages stages = grey_stages(shape);
        stages.push_back(std::make_shared<CellStage>(region_of(options, shape.size, input)));
        return stages;
      }};
  Recipe whole = recipe;
  whole.append({&summing});

  Measurement measurement;
  const auto to_sums = [&](const BoundRecipe& bound) {
    const Size image = bound.chains.back().links.back().input.size;
    return std::make_unique<MomentsDestination>(image, region_of(options, image, input),
                                                measurement.hu);
  };
  Session session(options);
  const PreparedJob job = prepare(session, whole, open_input(input, options.input), to_sums);
  Summary summary = render(session, job.bound, *job.destination);
  summary.recipe.steps.pop_back();
  measurement.recipe = std::move(summary.recipe);
  measurement.warnings = std::move(summary.warnings);
  return measurement;
}

double distance(const Invariants& a, const Invariants& b) {
  const double sizes = std::abs(a[0]) + std::abs(b[0]);
  double squares = sizes > 0 ? std::pow((a[0] - b[0]) / sizes, 2) : 0;
  const std::array one = shape_ratios(a);
  const std::array other = shape_ratios(b);
  for (size_t i = 0; i < one.size(); ++i) squares += std::pow(one[i] - other[i], 2);
  return std::sqrt(squares);
}

}  // namespace halotile
