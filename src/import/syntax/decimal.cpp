#include "import/syntax/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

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

constexpr size_t kSafeDigits = 18;

// Of no more than kSafeDigits.
std::optional<int64_t> plain_digits(std::string_view text) {
  int64_t number = 0;
  for (const char c : text) {
    const auto digit = static_cast<unsigned char>(c - '0');
    if (digit > 9) return std::nullopt;
    number = number * 10 + digit;
  }
  return text.empty() ? std::nullopt : std::optional(number);
}

// Nearly every number is such: it has no sign or exponent, and can neither overflow nor need rounding.
std::optional<int64_t> exact_and_short(std::string_view text, int power) {
  if (text.size() > kSafeDigits + 1) return std::nullopt;
  uint64_t number = 0;
  size_t point = text.size();
  for (size_t i = 0; i < text.size(); ++i) {
    const auto digit = static_cast<unsigned char>(text[i] - '0');
    if (digit <= 9) {
      number = number * 10 + digit;
    } else if (text[i] != '.' || std::exchange(point, i) != text.size()) {
      return std::nullopt;
    }
  }
  const int places = point == text.size() ? 0 : static_cast<int>(text.size() - point - 1);
  if (point == 0 || places > power || point + power > kSafeDigits) return std::nullopt;
  for (int missing = power - places; missing > 0; --missing) number *= 10;
  return number;
}

}  // namespace

std::optional<int64_t> whole_number(std::string_view text) {
  const bool is_negative = take(text, '-');
  const std::optional<int64_t> size = text.size() <= kSafeDigits ? plain_digits(text)
                                      : text[0] == '-'           ? std::nullopt
                                                                 : parsed<int64_t>(text);
  return size && is_negative ? -*size : size;
}

std::optional<int64_t> scaled_integer(std::string_view text, int power) {
  if (const std::optional<int64_t> usual = exact_and_short(text, power)) return usual;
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
