#include "measure.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

namespace bench {

namespace {

/// A step is six dependent instructions, so this takes 1 µs at 3.6 GHz.
constexpr int kStepsPerMicrosecond = 600;

double status_kib(const std::string& field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) {
  }
  double kib = 0;
  check(static_cast<bool>(status >> kib), "cannot read /proc/self/status");
  return kib;
}

}  // namespace

void check(bool right, const char* problem) {
  if (right) return;
  std::fprintf(stderr, "%s\n", problem);
  std::_Exit(1);
}

std::uint64_t compute_nanoseconds(int nanoseconds) {
  std::uint64_t state = 1;
  asm volatile("" : "+r"(state));
  for (int step = 0; step < nanoseconds * kStepsPerMicrosecond / 1000; ++step) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
  }
  asm volatile("" : "+r"(state));
  return state;
}

void spin_until(Clock::time_point deadline) {
  while (Clock::now() < deadline) {
  }
}

std::chrono::microseconds sleep_length(Count task, Count round) {
  return std::chrono::microseconds(1000 + (task * 7919 + round * 104729) % 9001);
}

double nanoseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}
double microseconds_since(Clock::time_point start) { return nanoseconds_since(start) / 1e3; }
double milliseconds_since(Clock::time_point start) { return nanoseconds_since(start) / 1e6; }

double percentile(std::vector<double> delays, std::size_t percent) {
  std::ranges::sort(delays);
  check(delays.front() >= 0, "a wait ended early");
  return delays[(delays.size() - 1) * percent / 100];
}

void allow_many_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

double resident_bytes() { return status_kib("VmRSS:") * 1024; }
double peak_mib() { return status_kib("VmHWM:") / 1024; }

}  // namespace bench
