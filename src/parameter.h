// An operation's parameters: their declaration, and their values once checked against it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace halotile {

inline constexpr const char* kAuto = "auto";

// The limit on parameters that are in pixel values.
inline constexpr double kLargestValue = 1e30;

struct Parameter {
  enum class Kind : std::uint8_t {
    number,
    integer,
    per_band,  // One number, or one for each band, with commas between.
    choice,
    flag,    // "yes" or "no". On a command line, --NAME or --NAME=no.
    matrix,  // Text that `make_inline` understands.
  };

  // Another parameter has one of these values.
  struct Condition {
    std::string name;
    std::vector<std::string> values;
  };

  std::string name;
  std::string help;
  Kind kind = Kind::number;
  double lowest = 0;
  double highest = 0;
  bool above_lowest = false;         // That itself is refused.
  std::vector<std::string> choices;  // For a number, words that may stand in its place.
  // The default, as it would be typed. Without one it must be given, unless it is `optional`. If it
  // is kAuto, the operation chooses a value when it settles.
  std::string fallback;
  bool optional = false;
  std::string unit;
  std::optional<Condition> only_with;  // Otherwise it has no meaning, and is refused.
  std::string not_with;                // Likewise if this optional parameter is given.

  // A matrix's forms, for the help, and the same matrix in words that need no file.
  std::string forms;
  std::function<std::string(const std::string& text, const std::string& context)> make_inline;

  // The help, and when it applies.
  std::string purpose() const;

  // What it takes, to complete "give ...": "a number from 0 to 1000".
  std::string expectation() const;

  // `text` in its plainest spelling. Throws a UsageError that begins with `context` if it is wrong.
  std::string checked(const std::string& text, const std::string& context) const;
};

// Values by the parameter's name, as text that has been checked.
class Arguments {
 public:
  Arguments(std::string operation, std::map<std::string, std::string> values)
      : operation_(std::move(operation)), values_(std::move(values)) {}

  const std::string& operation() const { return operation_; }
  const std::map<std::string, std::string>& values() const { return values_; }

  // Whether it has a meaning here, and a value.
  bool has(const std::string& name) const { return values_.contains(name) && !is_auto(name); }
  bool is_auto(const std::string& name) const {
    return values_.contains(name) && text(name) == kAuto;
  }

  // These give a value to a parameter that is still automatic, and leave any other alone. Numbers
  // are rounded to three digits, so that they can be typed back.
  void choose(const std::string& name, const std::string& text);
  void choose(const std::string& name, const std::vector<double>& numbers);

  void set(const std::string& name, const std::string& text) { values_[name] = text; }

  const std::string& text(const std::string& name) const { return values_.at(name); }
  bool flag(const std::string& name) const { return text(name) == "yes"; }
  double number(const std::string& name) const;
  int integer(const std::string& name) const { return static_cast<int>(number(name)); }
  std::vector<double> numbers(const std::string& name) const;

  // One value for each of `bands`. Throws a UsageError if there are neither one nor that many.
  std::vector<double> per_band(const std::string& name, int bands) const;

 private:
  std::string operation_;
  std::map<std::string, std::string> values_;
};

// The whole of `text` as a finite number, whatever the locale.
std::optional<double> parse_number(std::string_view text);

// To three significant digits.
double rounded(double value);

// The parts between commas, without the spaces around them.
std::vector<std::string> split_commas(std::string_view text);

}  // namespace halotile
