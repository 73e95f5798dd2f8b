#include "src/operations/restore/psf_parameter.h"

#include <fmt/format.h>

#include <cmath>

#include "core/error.h"
#include "src/recipe/matrix_parameter.h"
#include "src/recipe/parameter.h"

namespace halotile {
namespace {

// Parses a named PSF such as "gaussian:1.5". Returns nullopt if `text` does not start with a known
// name.
std::optional<Psf> named_psf(const std::string& text, const std::string& context) {
  const size_t colon = std::min(text.find(':'), text.size());
  const std::string name = text.substr(0, colon);
  std::vector<double> n;
  for (const std::string& part : split_commas(text.substr(std::min(colon + 1, text.size())))) {
    n.push_back(parse_number(part).value_or(NAN));
  }
  const auto within = [&](size_t index, double lowest, double highest) {
    return n[index] >= lowest && n[index] <= highest;
  };
  const auto demand = [&](bool holds, const char* form) {
    if (!holds) throw UsageError("{}: give {}", context, form);
  };

  if (name == "gaussian") {
    if (n.size() == 1) n = {n[0], n[0], 0};
    demand(n.size() == 3 && within(0, 0, 63) && within(1, 0, 63) && within(2, -360, 360),
           "gaussian:SIGMA or gaussian:ALONG,ACROSS,DEGREES, with deviations from 0 to 63 pixels");
    return gaussian_psf(n[0], n[1], n[2]);
  }
  if (name == "box") {
    demand(n.size() == 1 && within(0, 1, kMaxPsfSide) && n[0] == std::floor(n[0]),
           "box:SIDE, with a whole number from 1 to 511");
    return box_psf(std::lround(n[0]));
  }
  if (name == "disk") {
    demand(n.size() == 1 && within(0, 0, 255),
           "disk:auto, or disk:RADIUS with a radius from 0 to 255 pixels");
    return disk_psf(n[0]);
  }
  if (name == "motion") {
    demand(n.size() == 2 && within(0, 1, 500) && within(1, -360, 360),
           "motion:auto, or motion:LENGTH,DEGREES with a length from 1 to 500 pixels");
    return motion_psf(n[0], n[1]);
  }
  return std::nullopt;
}

bool is_named(const Value::Object& psf) { return psf.spelled.find(':') != std::string::npos; }

}  // namespace

std::optional<BlurKind> kind_to_estimate(const std::string& text) {
  if (text == kAuto) return BlurKind::any;
  if (text == "disk:auto") return BlurKind::disk;
  if (text == "motion:auto") return BlurKind::motion;
  if (text == "shake:auto") return BlurKind::shake;
  return std::nullopt;
}

Value::Object parse_psf(const std::string& text, const std::string& context) {
  if (kind_to_estimate(text)) return {text};
  if (std::optional<Psf> psf = named_psf(text, context))
    return {text, std::make_shared<const Psf>(std::move(*psf))};
  const std::optional<Matrix> matrix = read_matrix(text, kMaxPsfSide, context);
  if (!matrix) {
    throw UsageError("{}: there is no such file; give {}", context, kPsfForms);
  }
  if (sum_to_divide_by(*matrix) == 0) {
    throw UsageError("{}: its values sum to zero, so it is no blur that can be undone", context);
  }
  return {spell_matrix(*matrix),
          std::make_shared<const Psf>(Psf::normalised(matrix->size, matrix->values))};
}

Psf make_psf(const std::string& text) {
  return *std::any_cast<std::shared_ptr<const Psf>>(parse_psf(text, text).parsed);
}

std::shared_ptr<const Psf> psf_in(const Arguments& arguments) {
  return arguments.object<std::shared_ptr<const Psf>>("psf");
}

Matrix psf_as_matrix(const Arguments& arguments) {
  const Value::Object& value = *arguments.at("psf").object();
  if (!is_named(value)) return parse_typed_matrix(value.spelled, "deblur");
  const auto psf = psf_in(arguments);
  return {psf->size, {psf->taps.begin(), psf->taps.end()}};
}

// A named PSF's first number is its width or its length. A shake's size is its longer side.
std::optional<double> size_of_psf(const Value::Object& psf) {
  if (is_named(psf))
    return parse_number(split_commas(psf.spelled.substr(psf.spelled.find(':') + 1))[0]);
  const Size size = std::any_cast<std::shared_ptr<const Psf>>(psf.parsed)->size;
  return static_cast<double>(std::max(size.width, size.height));
}

std::string abridge_estimated_psf(const Value::Object& psf) {
  return is_named(psf) ? psf.spelled : "shake:auto";
}

}  // namespace halotile
