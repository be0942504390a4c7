// Fork-join, called from a plain thread.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <sinew/sinew.hpp>
#include <span>
#include <string>
#include <vector>

namespace {

using namespace std::chrono_literals;

void quicksort(std::span<int> values) {
  if (values.size() < 2) return;
  const std::size_t half = values.size() / 2;
  std::ranges::nth_element(values, values.subspan(half).begin());
  sinew::parallel_invoke([&] { quicksort(values.first(half)); },
                         [&] { quicksort(values.subspan(half)); });
}

void loops() {
  std::vector<int> values(1000);
  std::iota(values.begin(), values.end(), 0);
  sinew::parallel_for(values.begin(), values.end(), [](int& value) { value = value * 37 % 1000; });
  quicksort(values);
  const std::string text =
      sinew::parallel_reduce(values.begin(), values.begin() + 5, std::string("smallest:"),
                             [](int value) { return ' ' + std::to_string(value); });
  std::puts(text.c_str());
}

void failures() {
  const bool finished = sinew::with_timeout(
      10ms, [] { sinew::parallel_for(0, 8, [](int) { sinew::sleep_for(1h); }); });
  if (!finished) std::puts("all eight were cancelled");

  try {
    sinew::parallel_invoke([] { sinew::sleep_for(1h); },
                           [] { throw std::runtime_error("no route"); });
  } catch (const std::runtime_error& error) {
    std::printf("both have ended: %s\n", error.what());
  }
}

}  // namespace

int main() {
  loops();
  failures();
}
