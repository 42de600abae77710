#include "base/text.hpp"

#include <gtest/gtest.h>

namespace wavelens {
namespace {

TEST(Text, ValidUtf8KeepsValidTextAndSpellsOutTheRest) {
  EXPECT_EQ(valid_utf8("größe 漢 \U0001F600\n"), "größe 漢 \U0001F600\n");
  EXPECT_EQ(valid_utf8("a\xff"), "a\\xff");
  EXPECT_EQ(valid_utf8("\xc0\x80"), "\\xc0\\x80");           // overlong
  EXPECT_EQ(valid_utf8("\xed\xa0\x80"), "\\xed\\xa0\\x80");  // a surrogate
  EXPECT_EQ(valid_utf8("\xe6\xbc"), "\\xe6\\xbc");           // cut short
}

TEST(Text, PrintableLetsNoControlCharacterThrough) {
  EXPECT_EQ(printable("\033[2J\n\x7f\xc2\x9b"), "\\x1b[2J\\x0a\\x7f\\xc2\\x9b");
}

TEST(Text, ShellQuotingCoversQuotesAndEmptyWords) {
  EXPECT_EQ(shell_quoted("./a.out"), "./a.out");
  EXPECT_EQ(shell_quoted(""), "''");
  EXPECT_EQ(shell_quoted("it's $HOME"), "'it'\\''s $HOME'");
}

TEST(Text, QuantitiesHaveThreeDigits) {
  EXPECT_EQ(human_duration(12), "12 ns");
  EXPECT_EQ(human_duration(999'600), "1.00 ms");
  EXPECT_EQ(human_duration(12'340'000'000), "12.3 s");
  EXPECT_EQ(human_duration(4'000'000'000'000), "4000 s");
  EXPECT_EQ(human_bytes(123'456), "123 kB");
}

}  // namespace
}  // namespace wavelens
