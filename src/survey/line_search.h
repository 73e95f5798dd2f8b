// Finds the positive value at which a cost is least, in few trials. It walks downhill by a fixed
// factor until the cost rises, and then closes in by parabolas over the logarithm.
#pragma once

#include <map>

namespace halotile {

class LineSearch {
 public:
  struct Settings {
    double start = 1;
    double lowest = 0;
    double highest = 0;
    double factor = 2;
    int refinements = 0;  // The trials to make once the least cost lies between two others.
  };

  explicit LineSearch(const Settings& settings);

  // While it is not done, the caller tries value() and tells the cost. Afterwards, value() is the
  // best estimate, which may lie between the trials. Values have three significant digits.
  bool done() const { return done_; }
  double value() const { return value_; }
  void tell(double cost);

  double best_tried() const { return best()->first; }
  double least_cost() const { return best()->second; }

 private:
  using Trials = std::map<double, double>;
  Trials::const_iterator best() const;

  Settings settings_;
  Trials trials_;
  double value_;
  bool done_ = false;
};

}  // namespace halotile
