#include "src/operations/restore/learned_denoise.h"

#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "kernels/noise/components.h"
#include "src/operations/restore/denoise_stages.h"
#include "src/operations/restore/model_parameter.h"
#include "src/recipe/matrix_parameter.h"
#include "src/survey/network_choice.h"
#include "src/survey/photo_survey.h"

namespace halotile {
namespace {

using Components = std::vector<std::vector<double>>;

constexpr int64_t kWidestComponents = 65536;

Value::Object object_of(const Matrix& matrix) {
  Components rows;
  for (auto row = matrix.values.begin(); row != matrix.values.end(); row += matrix.size.width) {
    rows.emplace_back(row, row + matrix.size.width);
  }
  return {rows.empty() ? "none" : spell_matrix(matrix), rows};
}

Value::Object parse_components(const std::string& text, const std::string& context) {
  if (text == "none") return object_of({});
  const std::optional<Matrix> matrix = read_matrix(text, kWidestComponents, context);
  if (!matrix) throw UsageError("{}: give none, a matrix, or a file that holds one", context);
  return object_of(*matrix);
}

Value::Object find_components(const Arguments& arguments, Survey& survey) {
  const int bands = survey.shape().bands;
  Components found;
  if (bands > 1 && (arguments.is_auto("joint") || arguments.flag("joint"))) {
    const std::vector<Noise> noise = noise_in(arguments, survey.shape());
    const std::vector<Planes<const float>>& patches = survey.patches();
    survey.with_scratch(band_analysis_bytes(bands), [&](std::byte* /*scratch*/) {
      found = principal_components(patches, noise);
    });
  }
  Matrix matrix{{bands, std::ssize(found)}};
  for (const std::vector<double>& row : found) {
    for (const double weight : row) matrix.values.push_back(std::round(weight * 1e5) / 1e5 + 0.0);
  }
  return object_of(matrix);
}

// Returns the first option that the user gave and that only the measured network can follow.
std::optional<std::string> measured_option(const Arguments& arguments) {
  for (const char* name : {"grain", "shot", "brightness", "correlation", "components"}) {
    if (arguments.has(name)) return name;
  }
  if (arguments.has("joint") && !arguments.flag("joint")) return "joint=no";
  return std::nullopt;
}

void choose_network(Arguments& arguments, Survey& survey) {
  const bool is_described = arguments.has("noise") || measured_option(arguments);
  if (!arguments.has("white") && !is_described) {
    if (const std::optional<PhotoNoise> photo = noise_as_photo(survey)) {
      arguments.choose("white", photo->white);
      arguments.choose("noise", std::vector{photo->level});
    }
  }
  arguments.choose("network", arguments.has("white") ? "photo" : "measured");
}

void settle_photo(Arguments& arguments, Survey& survey) {
  if (const std::optional<std::string> name = measured_option(arguments)) {
    throw UsageError("denoise: --{} has no meaning with --network photo", *name);
  }
  if (arguments.is_auto("white")) arguments.choose("white", white_of(survey));
  if (arguments.is_auto("noise")) {
    arguments.choose("noise", std::vector{typical_photo_noise(survey, arguments.number("white"))});
  }
}

}  // namespace

std::vector<Parameter> learned_parameters() {
  using Kind = Parameter::Kind;
  const Parameter::Condition learned{"method", {"learned"}};
  const Parameter::Condition measured{"network", {"measured", kAuto}};
  return {
      {.name = "strength",
       .help = "How much to remove: 0 is nothing, 1 is the noise, and more takes faint detail "
               "too; auto is 1, or 0.4 just before deblur, which removes the rest",
       .highest = kMaxStrength,
       .default_text = kAuto,
       .only_with = learned},
      {.name = "network",
       .help = "The network for photos, which finds the noise by itself, or the one for "
               "measurements, which is told it; auto chooses by the kind of image",
       .kind = Kind::choice,
       .choices = {"photo", "measured"},
       .default_text = kAuto,
       .only_with = learned},
      {.name = "white",
       .help = "The value of white; auto is the largest that the pixel type holds, or for floats "
               "and unmarked 16-bit files the first of 1, 255, 4095, 16383 and 65535 that fits",
       .lowest = 1 / kLargestValue,
       .highest = kLargestValue,
       .default_text = kAuto,
       .unit = "pixel values",
       .only_with = {{"network", {"photo", kAuto}}},
       .is_detail = true},
      {.name = "shot",
       .help = "How much the noise's variance grows for each unit of brightness; for a photon "
               "counter, this is the value of one photon",
       .kind = Kind::per_band,
       .lowest = -kLargestValue,
       .highest = kLargestValue,
       .default_text = kAuto,
       .unit = "pixel values",
       .only_with = measured},
      {.name = "brightness",
       .help = "The pixel value at which the noise is --noise; auto is 0 if you give --shot",
       .kind = Kind::per_band,
       .lowest = -kLargestValue,
       .highest = kLargestValue,
       .default_text = kAuto,
       .unit = "pixel values",
       .only_with = measured},
      {.name = "components",
       .help = "The mixtures of bands that hold the scene, strongest first, when each band is in "
               "units of its noise",
       .kind = Kind::matrix,
       .default_text = kAuto,
       .only_with = measured,
       .is_detail = true,
       .forms = "none, or a matrix with a row for each mixture and a column for each band",
       .parse_object = parse_components},
      model_parameter(Network::measured, learned)};
}

void settle_learned(Arguments& arguments, Survey& survey) {
  check_model(arguments, survey, "denoise");
  arguments.choose("strength", 1);
  if (arguments.is_auto("network")) choose_network(arguments, survey);
  if (arguments.text("network") == "photo") {
    settle_photo(arguments, survey);
    return;
  }
  if (arguments.has("joint") && !arguments.flag("joint") && arguments.has("components") &&
      !arguments.object<Components>("components").empty()) {
    throw UsageError("denoise: --components has no meaning with --joint=no");
  }
  settle_noise(arguments, survey, estimate_noise);
  if (arguments.is_auto("components")) {
    arguments.choose("components", find_components(arguments, survey));
  }
  arguments.choose("joint", !arguments.object<Components>("components").empty());
}

Stages learned_stages(const Arguments& arguments, const ImageShape& input) {
  const double strength = arguments.number("strength");
  if (arguments.text("network") == "photo") {
    const double level = std::ranges::max(arguments.per_band("noise", input.bands));
    return {std::make_shared<PhotoStage>(input.bands, arguments.number("white"), level, strength)};
  }
  const auto components = arguments.object<Components>("components");
  if (!components.empty() && std::ssize(components.front()) != input.bands) {
    throw UsageError("denoise: --components has {}, but the image has {}",
                     counted(std::ssize(components.front()), "column"),
                     counted(input.bands, "band"));
  }
  return {std::make_shared<MeasuredStage>(noise_in(arguments, input), components,
                                          correlation_in(arguments), strength)};
}

}  // namespace halotile
