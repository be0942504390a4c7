#include "diagnostics/names.hpp"

#include <random>

#include "../helpers.hpp"

namespace sinew::test {
namespace {

using detail::plain_name;
using detail::symbol_name;

PLAIN_TEST(Names, AClonesIsItsOriginals) {
  for (const std::string clone :
       {"", ".constprop.0", ".isra.0", ".cold", ".part.0.lto_priv.1", ".llvm.42"}) {
    EXPECT_EQ(symbol_name("_ZN4bank12_GLOBAL__N_15auditEdPKc" + clone), "bank::audit");
    EXPECT_EQ(symbol_name("f" + clone), "f");
  }
  EXPECT_EQ(symbol_name("_ZZN4bank12_GLOBAL__N_15auditIbeyond"), "bank::audit")
      << "it cannot be demangled";
}

PLAIN_TEST(Names, TheBodyOfACoroutineHasTheCoroutinesName) {
  for (const char* symbol : {"_ZZZ4mainENKUlvE_clEvENUlvE_clEPZZZ4mainENKS_clEvENKS0_clEvE39"
                             "_ZZZ4mainENKUlvE_clEvENKUlvE_clEv.Frame.actor.cold",
                             "_ZZZ4mainENK3$_0clEvENKUlvE_clEv.resume"}) {
    EXPECT_EQ(symbol_name(symbol), "main::lambda::lambda") << symbol;
  }
}

PLAIN_TEST(Names, AreTheSameFromEachToolThatWritesThem) {
  for (const char* name :
       {"main(int, char**)::<lambda(auto:1&&)> mutable",
        "main::{lambda(int)#2}::operator()(int) const", "main::$_12::operator()() const",
        "auto main::{lambda(auto:1)#1}::operator()<int>(int) const"}) {
    EXPECT_EQ(plain_name(name), "main::lambda") << name;
  }
  EXPECT_EQ(plain_name("(lambda at a.cpp:3:7)"), "lambda");
  EXPECT_EQ(
      plain_name("std::pair<int, int> a::Box<int (*)(char)>::get[abi:cxx11]<true>(int) const &"),
      "a::Box::get");
  EXPECT_EQ(plain_name("bool operator< <int>(Box<int> const&, int)"), "operator<");
  EXPECT_EQ(plain_name("Box::operator->() const"), "Box::operator->");
  EXPECT_EQ(plain_name("operator new(unsigned long)"), "operator new");
  EXPECT_EQ(plain_name("cooperator::operators()"), "cooperator::operators");
}

PLAIN_TEST(Names, QuotedTextCannotEndItsQuotesOrControlATerminal) {
  EXPECT_EQ(detail::quoted("шаг \"\\\n\x1b\xc2\x9b\xff\xd1"),
            R"("шаг \x22\x5c\x0a\x1b\xc2\x9b\xff\xd1")");
}

PLAIN_TEST(Names, NonsenseGivesNoMoreThanItHolds) {
  const std::vector<std::string> pieces{
      "operator", "(",      ")",    "<",      ">",
      "->",       " ",      "::",   "$_",     "lambda",
      "{",        "]",      "a",    "2",      "99999999999999999999",
      ".",        " const", "\xd1", ".Frame", "8_Z"};
  std::minstd_rand random(1);
  for (int round = 0; round < scaled(20'000); ++round) {
    std::string name;
    while (random() % 12 != 0) name += pieces[random() % pieces.size()];
    EXPECT_LE(plain_name(name).size(), 3 * name.size()) << name;
    EXPECT_LE(symbol_name("_ZN" + name).size(), 3 * name.size() + 3) << name;
  }
}

}  // namespace
}  // namespace sinew::test
