#include "import/syntax/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace wavelens::importers {
namespace {

// Its value is `digits` times ten to the `power`. Digits after the 19th are dropped.
struct Decimal {
  uint64_t digits = 0;
  int64_t power = 0;
  bool has_digits = false;

  void take_digits(std::string_view& text, bool is_fraction) {
    constexpr uint64_t kFull = 1'000'000'000'000'000'000;
    size_t count = 0;
    for (; count < text.size() && text[count] >= '0' && text[count] <= '9'; ++count) {
      const bool fits = digits < kFull;
      if (fits) digits = digits * 10 + (text[count] - '0');
      power += static_cast<int>(!fits) - static_cast<int>(is_fraction);
    }
    has_digits |= count != 0;
    text.remove_prefix(count);
  }

  std::optional<int64_t> whole() {
    for (; power > 0 && digits != 0; --power) {
      if (__builtin_mul_overflow(digits, 10, &digits)) return std::nullopt;
    }
    for (; power < 0 && digits != 0; ++power)
      digits = digits / 10 + static_cast<int>(power == -1 && digits % 10 >= 5);
    return digits > INT64_MAX ? std::nullopt : std::optional<int64_t>(digits);
  }
};

bool take(std::string_view& text, char wanted) {
  if (text.empty() || text[0] != wanted) return false;
  text.remove_prefix(1);
  return true;
}

template <class Number>
std::optional<Number> parsed(std::string_view text) {
  take(text, '+');
  Number number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && stop == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<int64_t> scaled_integer(std::string_view text, int power) {
  const bool is_negative = take(text, '-');
  if (!is_negative) take(text, '+');
  Decimal number{.power = power};
  number.take_digits(text, false);
  if (take(text, '.')) number.take_digits(text, true);
  if (!number.has_digits) return std::nullopt;
  if (!text.empty()) {
    const std::optional<int> exponent = take(text, 'e') || take(text, 'E') ? parsed<int>(text) : std::nullopt;
    if (!exponent) return std::nullopt;
    number.power += *exponent;
  }
  const std::optional<int64_t> size = number.whole();
  return size && is_negative ? -*size : size;
}

std::optional<double> real_number(std::string_view text) {
  const std::optional<double> number = parsed<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<int64_t> rounded(double number) {
  return std::abs(number) < 0x1p63 ? std::optional<int64_t>(std::llround(number)) : std::nullopt;
}

}  // namespace wavelens::importers
