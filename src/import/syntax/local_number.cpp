#include "import/syntax/local_number.hpp"

#include "import/syntax/decimal.hpp"

namespace wavelens::importers {
namespace {

constexpr std::string_view kDigits = "0123456789";
// Among them are a narrow no-break space and a typographic apostrophe.
constexpr std::string_view kGroupMarks[] = {",", ".", " ", "'", "\xE2\x80\xAF", "\xE2\x80\x99"};

size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of(kDigits), text.size());
}

void take_groups(std::string_view& text, char decimal_mark, std::string& plain) {
  for (const std::string_view mark : kGroupMarks) {
    if (mark[0] == decimal_mark || !text.starts_with(mark)) continue;
    while (text.starts_with(mark) && leading_digits(text.substr(mark.size())) == 3) {
      plain += text.substr(mark.size(), 3);
      text.remove_prefix(mark.size() + 3);
    }
    return;
  }
}

}  // namespace

std::optional<std::string> plain_number(std::string_view text, char decimal_mark) {
  const auto sign = static_cast<size_t>(text.starts_with('-') || text.starts_with('+'));
  const size_t digits = leading_digits(text.substr(sign));
  const bool has_exponent = text.find_first_of("eE") != std::string_view::npos;
  const bool may_have_groups = digits >= 1 && digits <= 3 && text[sign] != '0' && !has_exponent;
  std::string plain(text.substr(0, sign + digits));
  text.remove_prefix(plain.size());
  if (may_have_groups) take_groups(text, decimal_mark, plain);
  if (text.starts_with(decimal_mark)) {
    plain += '.';
    text.remove_prefix(1);
  }
  if (text.find('.') != std::string_view::npos) return std::nullopt;
  plain += text;
  return real_number(plain) ? std::optional(plain) : std::nullopt;
}

}  // namespace wavelens::importers
