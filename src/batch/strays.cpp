#include "src/batch/strays.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace halotile {
namespace {

// A stray is beyond both of these, in a batch that has enough inputs to tell.
constexpr double kFactor = 2;
constexpr double kDeviations = 3.5;
constexpr size_t kFewest = 3;

double median_of(std::vector<double> numbers) {
  std::ranges::sort(numbers);
  return numbers[numbers.size() / 2];
}

// Of a strength in pixel values, the bands' mean. Of an estimated blur, its width.
std::optional<double> size_in(const Parameter& parameter, const Arguments& arguments) {
  const std::string& text = arguments.text(parameter.name);
  if (parameter.kind == Parameter::Kind::matrix) {
    return parse_number(split_commas(text.substr(text.find(':') + 1))[0]);
  }
  if (parameter.highest < kLargestValue || !parse_number(split_commas(text)[0]))
    return std::nullopt;
  const std::vector<double> numbers = arguments.numbers(parameter.name);
  return std::reduce(numbers.begin(), numbers.end()) / static_cast<double>(numbers.size());
}

}  // namespace

void Strays::add(const std::string& input, const Recipe& settled) {
  for (size_t i = 0; i < std::min(settled.steps.size(), asked_.steps.size()); ++i) {
    const Arguments asked = asked_.steps[i].arguments();
    const Arguments chosen = settled.steps[i].arguments();
    for (const Parameter& parameter : asked_.steps[i].operation->parameters) {
      const std::string& name = parameter.name;
      if (!chosen.has(name) || !asked.values().contains(name) ||
          !asked.text(name).ends_with(kAuto)) {
        continue;
      }
      if (const std::optional<double> size = size_in(parameter, chosen); size > 0) {
        values_[asked.operation() + " --" + name].push_back({&input, *size});
      }
    }
  }
}

std::vector<Stray> Strays::find() const {
  std::vector<Stray> strays;
  const auto distance = [](const Stray& stray) {
    return std::abs(std::log(stray.value / stray.usual));
  };
  for (const auto& [parameter, values] : values_) {
    if (values.size() < kFewest) continue;
    std::vector<double> numbers(values.size());
    std::ranges::transform(values, numbers.begin(), &Value::number);
    const double usual = median_of(numbers);
    for (double& number : numbers) number = std::abs(std::log(number / usual));
    const double limit = std::max(std::log(kFactor), kDeviations * 1.4826 * median_of(numbers));
    for (size_t i = 0; i < values.size(); ++i) {
      if (numbers[i] > limit)
        strays.push_back({*values[i].input, parameter, values[i].number, usual});
    }
  }
  std::ranges::sort(strays, {}, [&](const Stray& stray) {
    return std::tuple<double, const std::string&, const std::string&>(-distance(stray), stray.input,
                                                                      stray.parameter);
  });
  std::set<std::string> named;
  std::erase_if(strays, [&](const Stray& stray) { return !named.insert(stray.input).second; });
  return strays;
}

}  // namespace halotile
