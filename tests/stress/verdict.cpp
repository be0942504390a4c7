#include "stress/verdict.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "support/sanitizers.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());
// So that the round in which a sanitizer finds something is the last, and is named.
const char* __tsan_default_options() { return "halt_on_error=1"; }
const char* __ubsan_default_options() { return "abort_on_error=1:print_stacktrace=1"; }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace sinew::stress {
namespace {

std::array<char, 1024> round_name{};

/// Fit for a signal handler.
void say_round() noexcept {
  [[maybe_unused]] const auto written =
      write(STDERR_FILENO, round_name.data(), std::strlen(round_name.data()));
}

}  // namespace

void name_round(const std::string& description) {
  std::snprintf(round_name.data(), round_name.size(), "stress: FAILED in %s\n",
                description.c_str());
}

void fail(const std::string& why) {
  std::fprintf(stderr, "stress: %s\n", why.c_str());
  // Sinew's crash handler calls the last resort and then, except under TSan, dumps.
  if (test::kTsan) {
    say_round();
    alarm(60);  // the dump needs locks that a hung scheduler may hold
    dump();
  }
  std::abort();
}

Watchdog::Watchdog(std::chrono::seconds patience)
    : last_words_([](void* /*context*/) noexcept { say_round(); }, nullptr),
      thread_([this, patience] { watch(patience); }) {
  if (__sanitizer_set_death_callback != nullptr) __sanitizer_set_death_callback(say_round);
}

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    dismissed_ = true;
  }
  dismissal_.notify_one();
  thread_.join();
}

void Watchdog::watch(std::chrono::seconds patience) {
  constexpr std::chrono::milliseconds kNap{100};
  std::chrono::milliseconds hunger{0};
  std::unique_lock lock(mutex_);
  while (!dismissal_.wait_for(lock, kNap, [this] { return dismissed_; })) {
    hunger = fed.exchange(false, std::memory_order_relaxed) ? hunger.zero() : hunger + kNap;
    if (hunger < patience) continue;
    fail("a hang: nothing has happened for " + std::to_string(patience.count()) + " s");
  }
}

}  // namespace sinew::stress
