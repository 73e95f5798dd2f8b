#include "src/batch/outliers.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace halotile {
namespace {

// An outlier differs from the median by more than kFactor times, and by more than kDeviations
// robust standard deviations of the logarithms. At least kFewest values are needed to tell.
constexpr double kFactor = 2;
constexpr double kDeviations = 3.5;
constexpr size_t kFewest = 3;

double median_of(std::vector<double> numbers) {
  std::ranges::sort(numbers);
  return numbers[numbers.size() / 2];
}

}  // namespace

void Outliers::add(const Item& item, const Recipe& settled) {
  for (size_t i = 0; i < std::min(settled.steps.size(), asked_.steps.size()); ++i) {
    const Arguments asked = asked_.steps[i].arguments();
    const Arguments chosen = settled.steps[i].arguments();
    // The noise of an 8-bit photo cannot be compared with that of a 16-bit one, nor one band's with
    // another's.
    const std::string scale = chosen.values().contains("white") && chosen.has("white")
                                  ? chosen.text("white")
                                  : (item.product.empty() ? "" : item.band);
    for (const Parameter& parameter : asked_.steps[i].operation->parameters) {
      const std::string& name = parameter.name;
      if (!chosen.has(name) || !asked.values().contains(name) ||
          !asked.at(name).is_left_to_survey()) {
        continue;
      }
      if (const std::optional<double> size = parameter.size_of(chosen.at(name)); size > 0) {
        values_[{asked.operation() + " --" + name, scale}].push_back({&item.input, *size});
      }
    }
  }
}

std::vector<Outlier> Outliers::find() const {
  std::vector<Outlier> outliers;
  const auto distance = [](const Outlier& outlier) {
    return std::abs(std::log(outlier.value / outlier.usual));
  };
  for (const auto& [kind, values] : values_) {
    if (values.size() < kFewest) continue;
    std::vector<double> numbers(values.size());
    std::ranges::transform(values, numbers.begin(), &Chosen::number);
    const double usual = median_of(numbers);
    for (double& number : numbers) number = std::abs(std::log(number / usual));
    const double limit = std::max(std::log(kFactor), kDeviations * 1.4826 * median_of(numbers));
    for (size_t i = 0; i < values.size(); ++i) {
      if (numbers[i] > limit)
        outliers.push_back({*values[i].input, kind.first, values[i].number, usual});
    }
  }
  std::ranges::sort(outliers, {}, [&](const Outlier& outlier) {
    return std::tuple<double, const std::string&, const std::string&>(
        -distance(outlier), outlier.input, outlier.parameter);
  });
  std::set<std::string> named;
  std::erase_if(outliers,
                [&](const Outlier& outlier) { return !named.insert(outlier.input).second; });
  return outliers;
}

}  // namespace halotile
