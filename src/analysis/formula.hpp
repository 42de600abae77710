#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavelens::analysis {

// Arithmetic on metrics, such as "instructions / cycles": + - * /, parentheses and numbers.
//
// A bare name begins with a letter or _, and goes on through letters, digits and _ - : . =, so a minus after
// a name needs a space before it. Any other name stands in single or double quotes.
class Formula {
 public:
  // Throws UsageError.
  explicit Formula(std::string_view text);

  // The metrics that it names, each once.
  const std::vector<std::string>& operands() const { return operands_; }
  bool is_one_name() const { return steps_.size() == 1; }

  // Empty after a division by zero, or if an operand is NaN.
  std::optional<double> value(std::span<const double> operands) const;

 private:
  class Parser;

  // In postfix order.
  struct Step {
    char operation = 0;  // or else 'n' for the number, or 'm' for the operand
    double number = 0;
    size_t operand = 0;
  };

  std::vector<std::string> operands_;
  std::vector<Step> steps_;
};

}  // namespace wavelens::analysis
