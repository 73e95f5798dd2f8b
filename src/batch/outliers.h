// Finds the inputs whose automatic values are far from those of the other inputs.
#pragma once

#include <map>

#include "src/batch/batch.h"

namespace halotile {

class Outliers {
 public:
  // `asked` is the recipe as the user gave it, which shows which values are automatic.
  explicit Outliers(const Recipe& asked) : asked_(asked) {}

  // Records the values chosen for `item`, which must outlive this object.
  void add(const Item& item, const Recipe& settled);

  // Returns the outliers, most extreme first, with at most one for each input.
  std::vector<Outlier> find() const;

 private:
  struct Chosen {
    const std::string* input;
    double number;
  };

  const Recipe& asked_;
  // By the parameter's name, and by the product's band or the value of white.
  std::map<std::pair<std::string, std::string>, std::vector<Chosen>> values_;
};

}  // namespace halotile
