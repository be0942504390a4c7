// A program's file, as people save it.
#include "../js_rig.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

using namespace std::string_literals;

std::string refusal_of(const std::string& file, std::string_view bytes) try {
  return "accepted: " + js::Source(file, bytes).text();
} catch (const hal::InputError& error) {
  return error.what();
}

PLAIN_TEST(Source, IsTheSameInAnyEncodingAndWithAnyLineEnds) {
  const hal::Encoding cyrillic("windows-1251");
  for (const std::string& bytes : {"a\nб\n"s, "a\rб\r"s, "a\r\r\nб\n"s}) {
    EXPECT_EQ(js::Source("p.js", bytes).text(), "a\nб\n");
  }
  for (const std::string& bytes :
       {"a\r\n\xE1\r\n"s, "\uFEFFa\r\nб\r\n"s, "\xFF\xFE\x61\0\r\0\n\0\x31\x04\n\0"s,
        "\xFE\xFF\0\x61\0\n\x04\x31\0\n"s}) {
    EXPECT_EQ(js::Source("p.js", bytes, cyrillic).text(), "a\nб\n");
  }
}

PLAIN_TEST(Source, MayHaveBadBytesInCommentsAlone) {
  EXPECT_EQ(js::Source("p.js", "// \xCF\n/* \xF0*/ x = '\uFFFD' // \xE8").text(),
            "// \uFFFD\n/* \uFFFD*/ x = '\uFFFD' // \uFFFD");
  for (const std::string& line : {"'\xE9'"s, "'// \xE9'"s, "`/* \xE9 */`"s, "x = /\xE9/"s,
                                  "var \xE9"s, "x\0y\0"s, "'\xED\xA0\x80'"s, "'\xD0"s}) {
    EXPECT_EQ(refusal_of("p.js", "// \xCF\r\n" + line),
              "p.js:2: this is not UTF-8 text; save the file as UTF-8, or name its encoding, as in "
              "--encoding windows-1251");
  }
  EXPECT_CONTAINS(refusal_of("p.js", "\xFF\xFE\0\xD8x\0"s), "p.js:1: this is not UTF-16LE text");
  EXPECT_EQ(
      error_of<hal::InputError>([] { js::Source("p.js", "'Иван'", hal::Encoding("cp1251")); }),
      "p.js:1: this is not cp1251 text; save the file as UTF-8 with a byte order mark, or "
      "name another --encoding");
}

PLAIN_TEST(Source, ThatIsPythonIsRefusedAsSuch) {
  EXPECT_EQ(refusal_of("p.py", "import time"), "p.py: Sinew runs JavaScript, not Python");
  EXPECT_EQ(refusal_of("P.PY", "print(1)"), "P.PY: Sinew runs JavaScript, not Python");
}

VIRTUAL_TEST(Source, KeepsAByteOrderMarkInALiteralAndTakesOneInCodeForASpace) {
  EXPECT_EQ(run_js("print('a\uFEFFb'.length);\n\uFEFFfunction main() { print(2) }\uFEFFmain()"),
            "3\n2\n");
}

}  // namespace
}  // namespace sinew::test
