// examples/pipeline.cpp, in Boost.Fiber.

#include <boost/fiber/all.hpp>
#include <cstdio>

int main() {
  boost::fibers::buffered_channel<int> squares(16);
  boost::fibers::fiber sender([&] {
    for (int i = 1; i <= 4; ++i) squares.push(i * i);
    squares.close();
  });
  for (const int square : squares) std::printf("%d\n", square);
  sender.join();
}
