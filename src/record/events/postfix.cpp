#include "record/events/postfix.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/text.hpp"

namespace wavelens::record {
namespace {

// The factors, and last a constant.
using Sum = std::vector<int64_t>;

bool is_constant(const Sum& sum) {
  return std::all_of(sum.begin(), sum.end() - 1, [](int64_t factor) { return factor == 0; });
}

std::optional<Sum> operand(std::string_view word, size_t event_count) {
  const bool is_event = word.starts_with('N');
  uint32_t number = 0;
  const auto [stop, error] = std::from_chars(word.data() + is_event, word.data() + word.size(), number);
  if (error != std::errc() || stop != word.data() + word.size() || (is_event && number >= event_count))
    return std::nullopt;
  Sum sum(event_count + 1);
  sum[is_event ? number : event_count] = is_event ? 1 : number;
  return sum;
}

std::optional<Sum> combined(Sum left, Sum right, char operation) {
  if (operation == '*' && !is_constant(right)) std::swap(left, right);
  if (operation == '*' && !is_constant(right)) return std::nullopt;
  for (size_t i = 0; i < left.size(); ++i) {
    if (operation == '*') left[i] *= right.back();
    if (operation != '*') left[i] += operation == '+' ? right[i] : -right[i];
  }
  return left;
}

}  // namespace

std::vector<int64_t> factors_of_postfix(std::string_view formula, size_t event_count) {
  std::vector<Sum> stack;
  for (const std::string_view word : split(formula, '|')) {
    if (word.empty()) continue;
    const bool is_operation = (word == "+" || word == "-" || word == "*") && stack.size() >= 2;
    const std::optional<Sum> next =
        is_operation ? combined(stack[stack.size() - 2], stack.back(), word[0]) : operand(word, event_count);
    if (!next) return {};
    if (is_operation) stack.resize(stack.size() - 2);
    stack.push_back(*next);
  }
  if (stack.size() != 1 || stack[0].back() != 0) return {};
  stack[0].pop_back();
  return stack[0];
}

}  // namespace wavelens::record
