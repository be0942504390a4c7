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

void merge_sort(std::span<int> values) {
  if (values.size() < 32) return std::sort(values.begin(), values.end());
  const std::span left = values.first(values.size() / 2);
  const std::span right = values.subspan(left.size());
  sinew::parallel_invoke([&] { merge_sort(left); }, [&] { merge_sort(right); });
  std::inplace_merge(left.begin(), left.end(), values.end());
}

void loops() {
  std::vector<int> values(10'000);
  sinew::parallel_for(0, 10'000, [&](int i) { values[std::size_t(i)] = i * 7919 % 10'000; });
  merge_sort(values);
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
