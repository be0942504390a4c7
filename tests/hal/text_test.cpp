// The helpers of text.hpp, on which every parser in the runtime is built.
#include <sinew/hal/text.hpp>

#include "helpers.hpp"

namespace sinew::hal {
namespace {

PLAIN_TEST(Text, IsTrimmedAndSplit) {
  EXPECT_EQ(trim(" \t\r\n"), "");
  EXPECT_EQ(trim("\r\n a b\t"), "a b");
  std::string_view text = "a::b";
  for (const char* const field : {"a", "", "b", ""}) EXPECT_EQ(take_until(text, ':'), field);
  text = " one  two three ";
  EXPECT_EQ(take_word(text), "one");
  EXPECT_FALSE(take_prefix(text, "three"));
  EXPECT_EQ(text, "two three");
}

PLAIN_TEST(Text, ANumberMustBeWholeAndFit) {
  EXPECT_EQ(parse_number<int>("-12"), -12);
  EXPECT_EQ(parse_number<int>("fF", 16), 255);
  for (const char* const bad : {"", " 1", "1 ", "+1", "-1", "1x", "65536"}) {
    EXPECT_FALSE(parse_number<std::uint16_t>(bad)) << bad;
  }
  EXPECT_EQ(parse_in_range(" 2.5\n", 0.0, 2.5), 2.5);
  for (const char* const bad : {"", "nan", "inf", "2.6", "-0.1"}) {
    EXPECT_FALSE(parse_in_range(bad, 0.0, 2.5)) << bad;
  }
  std::string_view text = "12}";
  EXPECT_EQ(take_number<int>(text), 12);
  EXPECT_FALSE(take_number<int>(text));
  EXPECT_EQ(text, "}");
}

PLAIN_TEST(Text, IsCutBetweenCharactersAndRepaired) {
  EXPECT_EQ(utf8_prefix("a😀b", 4), "a");
  EXPECT_EQ(shortened("a😀b", 5), "a😀…");
  EXPECT_EQ(shortened("a😀b", 6), "a😀b");
  EXPECT_EQ(utf8_prefix(std::string(9, '\x80'), 8).size(), 5U);
  EXPECT_EQ(valid_utf8("я\xFF!\xD1"), "я\uFFFD!\uFFFD");
}

}  // namespace
}  // namespace sinew::hal
