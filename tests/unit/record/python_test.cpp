#include <gtest/gtest.h>

#include "record/python/line_table.hpp"
#include "record/python/scopes.hpp"

namespace wavelens::record {
namespace {

TEST(PythonScopes, QualifiesByIndentationAndNotByWhatIsInStringsOrBrackets) {
  const PythonScopes scopes(R"(class Outer:
    """Text.
def not_a_function():
    """
    @decorated
    async def method(self,
x):
        def inner(): return [y for y in ')']
# class Comment:
        return lambda: 0

def plain(): pass
)");
  EXPECT_EQ(scopes.qualified_name("<module>", 1), "<module>");
  EXPECT_EQ(scopes.qualified_name("Outer", 1), "Outer");
  EXPECT_EQ(scopes.qualified_name("method", 5), "Outer.method");
  EXPECT_EQ(scopes.qualified_name("inner", 8), "Outer.method.<locals>.inner");
  EXPECT_EQ(scopes.qualified_name("<listcomp>", 8), "Outer.method.<locals>.inner.<locals>.<listcomp>");
  EXPECT_EQ(scopes.qualified_name("<lambda>", 10), "Outer.method.<locals>.<lambda>");
  EXPECT_EQ(scopes.qualified_name("plain", 12), "plain");
}

TEST(PythonLines, BothTablesGoBackwardsAndEnd) {
  const std::string_view pairs("\x04\x01\x02\x80\x02\xFD", 6);
  EXPECT_EQ(python_line(pairs, 10, 20, 1), 21U);
  EXPECT_EQ(python_line(pairs, 10, 20, 2), 21U);
  EXPECT_EQ(python_line(pairs, 10, 20, 3), 18U);
  EXPECT_EQ(python_line(pairs, 10, 20, 4), 0U);

  // Two instructions one line on, one with no columns 100 lines on, and one in the long form 3 lines back.
  const std::string_view entries("\xD9\x00\x05\xE8\x48\x03\xF0\x07\x00\x01\x02", 11);
  EXPECT_EQ(python_line(entries, 12, 20, 1), 21U);
  EXPECT_EQ(python_line(entries, 12, 20, 2), 121U);
  EXPECT_EQ(python_line(entries, 12, 20, 3), 118U);
  EXPECT_EQ(python_line(entries, 12, 20, 4), 0U);
}

}  // namespace
}  // namespace wavelens::record
