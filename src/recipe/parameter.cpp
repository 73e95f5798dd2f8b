#include "src/recipe/parameter.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include <numeric>
#include "core/error.h"
#include "core/text.h"

namespace halotile {

const char* Parameter::kind_name() const {
  constexpr std::array kKinds = {"number", "integer", "per_band", "choice", "flag", "matrix"};
  return kKinds.at(static_cast<size_t>(kind));
}

std::string Parameter::purpose() const {
  std::string text = help;
  if (only_with)
    text +=
        fmt::format(". Only with --{} {}", only_with->name, fmt::join(only_with->values, " or "));
  return not_with.empty() ? text : text + ". Not with --" + not_with;
}

std::string Parameter::expectation() const {
  if (kind == Kind::choice) return fmt::format("one of {}", fmt::join(choices, ", "));
  if (kind == Kind::flag) return fmt::format("--{0} or --{0}=no", name);
  if (kind == Kind::matrix) return forms;
  return fmt::format("a {} {} {} {} {}{}{}{}", kind == Kind::integer ? "whole number" : "number",
                     above_lowest ? "above" : "from", lowest, above_lowest ? "and up to" : "to",
                     highest, kind == Kind::per_band ? ", or one per band with commas" : "",
                     choices.empty() ? "" : ", or ", fmt::join(choices, ", "));
}

Value Parameter::parse(const std::string& text, const std::string& operation) const {
  const auto wrong = [&] {
    return UsageError("{}: --{} {}: give {}", operation, name, text.empty() ? "\"\"" : text,
                      expectation());
  };
  if (text == kAuto && default_text == kAuto) return {};
  if (kind == Kind::flag) {
    if (text != "yes" && text != "no") throw wrong();
    return text == "yes";
  }
  if (kind == Kind::matrix) {
    if (text.empty()) throw wrong();
    const std::string shown = text.size() > 200 ? text.substr(0, 40) + "..." : text;
    return parse_object(text, fmt::format("{}: --{} {}", operation, name, shown));
  }
  if (std::ranges::count(choices, text) > 0) return text.c_str();
  if (const std::string nearest = nearest_name(text, choices); !nearest.empty()) {
    throw UsageError("{}; did you mean {}?", wrong().what(), nearest);
  }
  if (kind == Kind::choice) throw wrong();
  std::vector<double> values;
  for (const std::string& part : split_commas(text)) {
    const std::optional<double> value = parse_number(part);
    if (!value || *value < lowest || *value > highest || (above_lowest && *value == lowest) ||
        (kind == Kind::integer && *value != std::floor(*value))) {
      throw wrong();
    }
    values.push_back(*value);
  }
  if (values.size() > 1 && kind != Kind::per_band) throw wrong();
  return values;
}

std::optional<double> Parameter::size_of(const Value& value) const {
  if (size_of_object && value.object() != nullptr) return size_of_object(*value.object());
  const std::vector<double>* numbers = value.numbers();
  if (numbers == nullptr || highest < kLargestValue || lowest != 0) return std::nullopt;
  return std::reduce(numbers->begin(), numbers->end()) / static_cast<double>(numbers->size());
}

}  // namespace halotile
