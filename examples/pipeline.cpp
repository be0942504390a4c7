// Two tasks and a channel.
#include <cstdio>
#include <sinew/main.hpp>
#include <sinew/sinew.hpp>

int taskmain(int /*argc*/, char** /*argv*/) {
  sinew::Channel<int> squares(16);
  sinew::Scope scope;
  scope.go([&] {
    for (int i = 1; i <= 4; ++i) squares.send(i * i);
    squares.close();
  });
  for (const int square : squares) std::printf("%d\n", square);
  scope.join();
  return 0;
}
