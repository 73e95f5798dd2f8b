// The `destripe` operation. The survey finds an offset and a gain for each column or row, and the
// stage takes them off.
#include <algorithm>
#include <cmath>

#include "core/constant.h"
#include "core/error.h"
#include "kernels/convert/copy_kernel.h"
#include "kernels/repair/destripe_kernel.h"
#include "src/recipe/matrix_parameter.h"
#include "src/recipe/operation.h"
#include "src/survey/stripe_survey.h"

namespace halotile {
namespace {

constexpr double kFaintestStripes = 0.002;  // See Stripes::strength.

// The matrix has two rows for each band: its offsets, and then its gains. It may be empty.
class DestripeStage final : public Stage {
 public:
  DestripeStage(const Matrix& stripes, bool in_rows, const ImageShape& input)
      : lines_(stripes.size.width),
        stripes_(std::vector<float>(stripes.values.begin(), stripes.values.end())),
        in_rows_(in_rows),
        clipping_(clipping_of(input)) {}

  Footprint footprint() const override { return {}; }
  double cost() const override { return 0.4; }
  bool needs_true_values() const override { return true; }

  void run(const StageCall& call) const override {
    for (int band = 0; band < call.input.count; ++band) {
      if (lines_ == 0) {
        run_copy({call.input[band], call.output[band]}, call.queue);
        continue;
      }
      const float* offsets = stripes_.on(call.queue) + 2 * lines_ * band;
      run_destripe({call.input[band], call.output[band], offsets, offsets + lines_, in_rows_,
                    clipping_.first, clipping_.second},
                   call.queue);
    }
  }

 private:
  int64_t lines_;
  Constant stripes_;
  bool in_rows_;
  std::pair<float, float> clipping_;
};

Value::Object stripes_object(const Matrix& matrix) {
  return {matrix.values.empty() ? "none" : spell_matrix(matrix), matrix};
}

Value::Object parse_stripes(const std::string& text, const std::string& context) {
  if (text == "none") return stripes_object({});
  const std::optional<Matrix> matrix = read_matrix(text, kMaxSide, context);
  if (!matrix) throw UsageError("{}: give none, a matrix, or a file that holds one", context);
  return stripes_object(*matrix);
}

double strength_of(const std::vector<Stripes>& bands) {
  return bands.empty() ? 0 : std::ranges::max(bands, {}, &Stripes::strength).strength;
}

// Keeps the digits that matter, since the record holds them all.
Matrix stripes_as_matrix(const std::vector<Stripes>& bands) {
  if (strength_of(bands) < kFaintestStripes) return {};
  Matrix matrix{{std::ssize(bands[0].gains), 2 * std::ssize(bands)}};
  const auto to_digits = [](double value, double digits) {
    return digits >= 0 ? std::round(value * std::pow(10, digits)) / std::pow(10, digits) + 0.0
                       : std::round(value / std::pow(10, -digits)) * std::pow(10, -digits) + 0.0;
  };
  for (const Stripes& band : bands) {
    std::vector<double> gains(band.gains.size());
    for (size_t i = 0; i < gains.size(); ++i) {
      double offset = 0;
      if (band.strength >= kFaintestStripes) {
        gains[i] = to_digits(band.gains[i], 4);
        offset = to_digits(band.offsets[i] + (band.gains[i] - gains[i]) * band.level,
                           3 - std::floor(std::log10(band.deviation)));
      }
      matrix.values.push_back(offset);
    }
    matrix.values.insert(matrix.values.end(), gains.begin(), gains.end());
  }
  return matrix;
}

void settle_destripe(Arguments& arguments, Survey& survey) {
  if (arguments.is_auto("stripes")) {
    const auto search = [&](const std::string& direction) {
      return arguments.is_auto("direction") || arguments.text("direction") == direction
                 ? find_stripes(survey, direction == "rows")
                 : std::vector<Stripes>();
    };
    const std::vector<Stripes> columns = search("columns");
    const std::vector<Stripes> rows = search("rows");
    const bool in_rows = strength_of(rows) > strength_of(columns);
    const Matrix found = stripes_as_matrix(in_rows ? rows : columns);
    if (found.values.empty()) {
      survey.warn({"no-stripes",
                   "destripe found no stripes along the columns or rows, and changes nothing"});
    }
    if (in_rows) arguments.choose("direction", "rows");
    arguments.choose("stripes", stripes_object(found));
  }
  arguments.choose("direction", "columns");
}

Stages destripe_stages(const Arguments& arguments, const ImageShape& input) {
  const auto stripes = arguments.object<Matrix>("stripes");
  const bool in_rows = arguments.text("direction") == "rows";
  const Size needed{in_rows ? input.size.height : input.size.width, int64_t{2} * input.bands};
  if (!stripes.values.empty() && stripes.size != needed) {
    throw UsageError(
        "destripe: --stripes has {} rows of {} numbers, but the {} of {} need {} rows of {}",
        stripes.size.height, stripes.size.width, arguments.text("direction"), input.name,
        needed.height, needed.width);
  }
  return {std::make_shared<DestripeStage>(stripes, in_rows, input)};
}

}  // namespace

Operation destripe_operation() {
  using Kind = Parameter::Kind;
  return {.name = "destripe",
          .summary = "Remove a sensor's stripes or a scanner's banding",
          .example = "--direction columns",
          .parameters = {{.name = "direction",
                          .help = "What the stripes follow",
                          .kind = Kind::choice,
                          .choices = {"columns", "rows"},
                          .default_text = kAuto},
                         {.name = "stripes",
                          .help = "How much too bright each column or row is, as an offset plus a "
                                  "gain times the value",
                          .kind = Kind::matrix,
                          .default_text = kAuto,
                          .is_detail = true,
                          .forms = "none, or a matrix with a row of offsets and a row of gains for "
                                   "each band",
                          .parse_object = parse_stripes}},
          .settle = settle_destripe,
          .make_stages = destripe_stages,
          .restores = true,
          .surveys_files_apart = true};
}

}  // namespace halotile
