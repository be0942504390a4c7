// A generator needs no scheduler, and can yield from inside a recursion.
#include <cstdio>
#include <sinew/generator.hpp>
#include <string>

namespace {

using Moves = sinew::Generator<std::string>;

void hanoi(Moves::Yield& yield, int discs, char from, char to, char spare) {
  if (discs == 0) return;
  hanoi(yield, discs - 1, from, spare, to);
  yield({from, '>', to});
  hanoi(yield, discs - 1, spare, to, from);
}

}  // namespace

int main() {
  Moves moves([](Moves::Yield& yield) { hanoi(yield, 2, 'A', 'C', 'B'); });
  for (const std::string& move : moves) std::puts(move.c_str());
}
