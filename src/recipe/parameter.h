// The declaration of an operation's parameter. The parameter's parsing, help text, Python keyword
// and row in the reference all derive from it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "src/recipe/value.h"

namespace halotile {

// The upper limit for parameters whose unit is pixel values.
inline constexpr double kLargestValue = 1e30;

struct Parameter {
  enum class Kind : std::uint8_t {
    number,
    integer,
    per_band,  // One number for all bands, or a comma-separated number for each band.
    choice,
    flag,    // On a command line, --NAME or --NAME=no.
    matrix,  // Text or a file that `parse_object` understands.
  };

  // A condition that is true when the parameter called `name` has one of `values`.
  struct Condition {
    std::string name;
    std::vector<std::string> values;
  };

  std::string name;
  std::string help;
  Kind kind = Kind::number;
  double lowest = 0;
  double highest = 0;
  bool above_lowest = false;  // If true, `lowest` itself is refused.
  // The allowed words. A numeric parameter accepts these words as well as numbers.
  std::vector<std::string> choices;
  // The default, as the user would type it. A parameter with no default is required, unless it is
  // `optional`.
  std::string default_text;
  // A value that replaces the default if the user gives a parameter that applies only with it.
  std::string implied;
  std::optional<Condition> also_implied_by;  // Giving one of these values does the same.
  // When you add a parameter to a released operation, set this to the value that reproduces the
  // earlier result. Stored recipes that lack the parameter get this value, and fingerprints leave
  // the parameter out when it has this value.
  std::string when_absent;
  bool optional = false;
  std::string unit;
  // The parameter applies only under this condition. Giving it otherwise is an error.
  std::optional<Condition> only_with;
  // Names an optional parameter that excludes this one. Giving both is an error.
  std::string not_with;
  // A summary leaves the value out unless the user gave it. The record still has it.
  bool is_detail = false;

  // The value to take if the bands are surveyed together, but will be processed one by one.
  std::string for_separate_bands;

  // These three fields are for Kind::matrix. `forms` lists the accepted forms for the help, and
  // `parse_object` parses a value. `size_of_object` reduces a value to one number, by which a batch
  // compares the estimates for its inputs.
  std::string forms;
  std::function<Value::Object(const std::string& text, const std::string& context)> parse_object;
  std::function<std::optional<double>(const Value::Object&)> size_of_object;
  // If set, returns what a summary shows for a value that the survey chose, which may be too long.
  std::function<std::string(const Value::Object&)> abridge_chosen;

  const char* kind_name() const;  // Such as "per_band".

  // Returns the help text, followed by the conditions under which the parameter applies.
  std::string purpose() const;

  // Describes the valid values, to complete the message "give ...". An example is "a number from 0
  // to 1000".
  std::string expectation() const;

  // Parses `text`. Throws a UsageError that begins with the operation's name if the value is
  // invalid.
  Value parse(const std::string& text, const std::string& operation) const;

  // Reduces an automatic value to one number, so that a batch can compare its inputs. Returns
  // nullopt unless the value is of a kind that grows with the image's noise or blur.
  std::optional<double> size_of(const Value& value) const;
};

}  // namespace halotile
