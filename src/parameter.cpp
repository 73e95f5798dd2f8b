#include "src/parameter.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/error.h"
#include "core/text.h"

namespace halotile {

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

double rounded(double value) { return parse_number(fmt::format("{:.2e}", value)).value_or(0); }

std::vector<std::string> split_commas(std::string_view text) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    std::string part(text.substr(start, end - start));
    part.erase(part.find_last_not_of(' ') + 1);
    parts.push_back(part.erase(0, part.find_first_not_of(' ')));
    start = end + 1;
  }
  return parts;
}

std::string Parameter::purpose() const {
  std::string text = help;
  if (only_with)
    text += fmt::format(", with --{} {}", only_with->name, fmt::join(only_with->values, " or "));
  return not_with.empty() ? text : text + ", without --" + not_with;
}

std::string Parameter::expectation() const {
  if (kind == Kind::choice) return fmt::format("one of {}", fmt::join(choices, ", "));
  if (kind == Kind::flag) return fmt::format("--{0} or --{0}=no", name);
  if (kind == Kind::matrix) return forms;
  return fmt::format("a {} {} {} {} {}{}{}{}", kind == Kind::integer ? "whole number" : "number",
                     above_lowest ? "above" : "from", lowest, above_lowest ? "and up to" : "to",
                     highest, kind == Kind::per_band ? ", or one a band with commas" : "",
                     choices.empty() ? "" : ", or ", fmt::join(choices, ", "));
}

std::string Parameter::checked(const std::string& text, const std::string& context) const {
  const auto wrong = [&] {
    return UsageError("{}--{} {}: give {}", context, name, text.empty() ? "\"\"" : text,
                      expectation());
  };
  if (text == kAuto && fallback == kAuto) return text;
  if (kind == Kind::flag) {
    if (text != "yes" && text != "no") throw wrong();
    return text;
  }
  if (kind == Kind::matrix) {
    if (text.empty()) throw wrong();
    return text;
  }
  if (std::ranges::count(choices, text) > 0) return text;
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
  return fmt::format("{}", fmt::join(values, ","));
}

void Arguments::choose(const std::string& name, const std::string& text) {
  if (is_auto(name)) values_[name] = text;
}

void Arguments::choose(const std::string& name, const std::vector<double>& numbers) {
  std::vector<double> values(numbers.size());
  std::ranges::transform(numbers, values.begin(),
                         [](double value) { return rounded(std::min(value, kLargestValue)); });
  if (std::ranges::count(values, values.front()) == std::ssize(values)) values.resize(1);
  choose(name, fmt::format("{}", fmt::join(values, ",")));
}

std::vector<double> Arguments::numbers(const std::string& name) const {
  std::vector<double> values;
  for (const std::string& part : split_commas(text(name))) {
    const std::optional<double> value = parse_number(part);
    ensure(value.has_value(), "a parameter that is read as a number is declared as one");
    values.push_back(value.value_or(0));
  }
  return values;
}

double Arguments::number(const std::string& name) const { return numbers(name).front(); }

std::vector<double> Arguments::per_band(const std::string& name, int bands) const {
  std::vector<double> values = numbers(name);
  if (values.size() != 1 && std::ssize(values) != bands) {
    throw UsageError("{}: --{} {}: that is {} values, but the image has {} band{}", operation_,
                     name, text(name), values.size(), bands, bands == 1 ? "" : "s");
  }
  values.resize(bands, values.front());
  return values;
}

}  // namespace halotile
