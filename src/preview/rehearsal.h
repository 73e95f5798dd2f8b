// What a recipe makes of one window, from a bounded amount of reading.
#pragma once

#include "src/memory_job.h"
#include "src/survey/survey.h"

namespace halotile {

struct Rehearsal {
  enum class Kind : std::uint8_t { restored, derived, edges, points };

  Recipe recipe;  // With the values that the whole job would choose.
  Kind kind = Kind::restored;
  std::shared_ptr<MemoryImage> image;  // Floats, rounded as the output's type would.
  std::vector<Point> points;
  std::string approximation;  // How it may differ from the whole job's result, if it may.
};

class Rehearser {
 public:
  Rehearser(const Input& input, Options options) : input_(input), options_(std::move(options)) {}

  // The input's own pixels, as floats.
  std::shared_ptr<MemoryImage> read(const Rect& window) const;

  Rehearsal run(const Recipe& recipe, const Rect& window) const;

  // Calls `use` with a survey that keeps to the job's budgets.
  void survey(const std::function<void(Survey&)>& use) const;

 private:
  MemoryResult run_on(const Input& input, const Recipe& recipe, const Rect& window,
                      MemoryTerms terms) const;
  float greatest_peak(const Recipe& recipe) const;

  const Input& input_;
  Options options_;
};

}  // namespace halotile
