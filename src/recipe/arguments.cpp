#include "src/recipe/arguments.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "src/recipe/parameter.h"

namespace halotile {

void Arguments::choose(const std::string& name, const Value& value) {
  if (is_auto(name)) set(name, value);
}

void Arguments::choose(const std::string& name, const std::vector<double>& numbers) {
  std::vector<double> values(numbers.size());
  std::ranges::transform(numbers, values.begin(), [](double value) {
    return rounded(std::clamp(value, -kLargestValue, kLargestValue));
  });
  if (std::ranges::count(values, values.front()) == std::ssize(values)) values.resize(1);
  choose(name, Value(values));
}

std::vector<double> Arguments::numbers(const std::string& name) const {
  const std::vector<double>* numbers = at(name).numbers();
  ensure(numbers != nullptr, "a parameter that is read as a number holds one");
  return *numbers;
}

std::vector<double> Arguments::per_band(const std::string& name, int bands) const {
  std::vector<double> values = numbers(name);
  if (values.size() != 1 && std::ssize(values) != bands) {
    throw UsageError("{}: --{} {}: that is {} values, but the image has {}", operation_, name,
                     text(name), values.size(), counted(bands, "band"));
  }
  values.resize(bands, values.front());
  return values;
}

}  // namespace halotile
