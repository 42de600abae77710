#include "analysis/formula.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "base/error.hpp"

namespace wavelens::analysis {
namespace {

bool is_letter(char c) {
  return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '_';
}

bool is_in_name(char c) {
  return is_letter(c) || std::string_view("0123456789-:.=").find(c) != std::string_view::npos;
}

double apply(char operation, double left, double right) {
  if (operation == '/') return right == 0 ? NAN : left / right;
  return operation == '*' ? left * right : operation == '+' ? left + right : left - right;
}

}  // namespace

// Operations wait on a stack until one that binds less tightly comes, so no input can make it recurse.
class Formula::Parser {
 public:
  Parser(std::string_view text, Formula& out) : text_(text), rest_(text), out_(out) {}

  void parse() {
    while (true) {
      read_operand();
      while (take(')')) close_parenthesis();
      if (rest_.empty()) break;
      const char operation = rest_[0];
      if (std::string_view("+-*/").find(operation) == std::string_view::npos) refuse("+, -, * or /");
      rest_.remove_prefix(1);
      release(tightness(operation));
      waiting_.push_back(operation);
    }
    release(1);
    if (!waiting_.empty()) refuse("a )");
  }

 private:
  static constexpr char kNegation = '~';

  static int tightness(char operation) {
    return operation == '(' ? 0 : operation == kNegation ? 3 : operation == '*' || operation == '/' ? 2 : 1;
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    throw UsageError(fmt::format("the metric '{}' needs {} {}", text_, wanted,
                                 rest_.empty() ? "at its end" : fmt::format("before '{}'", rest_)),
                     "Write a formula such as '100 * (a - b) / a', with quotes round any name that has other "
                     "signs than - : . and =.");
  }

  bool take(char c) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void release(int loosest) {
    for (; !waiting_.empty() && tightness(waiting_.back()) >= loosest; waiting_.pop_back())
      out_.steps_.push_back({waiting_.back() == kNegation ? '*' : waiting_.back()});
  }

  void close_parenthesis() {
    release(1);
    if (waiting_.empty())
      throw UsageError(fmt::format("the metric '{}' has a ) too many", text_), "Take it out, or add its (.");
    waiting_.pop_back();
  }

  void read_operand() {
    while (true) {
      if (take('(')) {
        waiting_.push_back('(');
      } else if (take('-')) {
        out_.steps_.push_back({'n', -1});
        waiting_.push_back(kNegation);
      } else {
        break;
      }
    }
    if (rest_.starts_with('"') || rest_.starts_with('\'')) return read_quoted_name();
    if (rest_.empty() || !is_letter(rest_[0])) return read_number();
    const size_t size = std::find_if_not(rest_.begin(), rest_.end(), is_in_name) - rest_.begin();
    add_name(rest_.substr(0, size));
    rest_.remove_prefix(size);
  }

  void read_quoted_name() {
    const size_t end = rest_.find(rest_[0], 1);
    const std::string_view name = rest_.substr(1, end - 1);
    rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + 1);
    if (end == std::string_view::npos) refuse("a closing quote");
    add_name(name);
  }

  void read_number() {
    double number = 0;
    const auto [stop, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc()) refuse("a name or a number");
    rest_.remove_prefix(stop - rest_.data());
    out_.steps_.push_back({'n', number});
  }

  void add_name(std::string_view name) {
    std::vector<std::string>& names = out_.operands_;
    const size_t place = std::find(names.begin(), names.end(), name) - names.begin();
    if (place == names.size()) names.emplace_back(name);
    out_.steps_.push_back({'m', 0, place});
  }

  std::string_view text_;
  std::string_view rest_;
  Formula& out_;
  std::vector<char> waiting_;
};

Formula::Formula(std::string_view text) {
  Parser(text, *this).parse();
  if (operands_.empty())
    throw UsageError(fmt::format("the metric '{}' names nothing that was measured", text),
                     "Use a metric in it, as in 'cpu_time / 1e6'.");
}

std::optional<double> Formula::value(std::span<const double> operands) const {
  std::vector<double> stack;
  for (const Step& step : steps_) {
    if (step.operation == 'n' || step.operation == 'm') {
      stack.push_back(step.operation == 'n' ? step.number : operands[step.operand]);
      continue;
    }
    const double right = stack.back();
    stack.pop_back();
    stack.back() = apply(step.operation, stack.back(), right);
  }
  return std::isfinite(stack.back()) ? std::optional(stack.back() + 0.0)
                                     : std::nullopt;  // which turns -0 into 0
}

}  // namespace wavelens::analysis
