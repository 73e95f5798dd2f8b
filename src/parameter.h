// An operation's parameters: their declaration, and their values once checked against it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace halotile {

struct Parameter {
  enum class Kind : std::uint8_t {
    number,
    integer,
    per_band,  // One number, or one for each band, with commas between.
    choice,
  };

  std::string name;
  std::string help;
  Kind kind = Kind::number;
  double lowest = 0;
  double highest = 0;
  std::vector<std::string> choices;
  std::string fallback;  // The default, as it would be typed. Without one it must be given.
  std::string unit;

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

  const std::string& text(const std::string& name) const { return values_.at(name); }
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

// The parts between commas, without the spaces around them.
std::vector<std::string> split_commas(std::string_view text);

}  // namespace halotile
