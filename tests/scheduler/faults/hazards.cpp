// Meets the hazard that its argument names, for hazard_test.cpp. Without a sanitizer it is built
// at -O2 with link-time optimisation.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <fstream>
#include <map>
#include <mutex>
#include <sinew/coroutine.hpp>
#include <sinew/descriptor.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/scope.hpp>
#include <sinew/sleep.hpp>
#include <sinew/timer.hpp>
#include <sinew/wait_group.hpp>
#include <thread>

#include "support/probes.hpp"
#include "support/sanitizers.hpp"
#include "verdicts.hpp"

namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;
using std::chrono::system_clock;

bool pretends_to_have_a_shadow_stack = false;
std::atomic<long> wall_clock_step{0};

}  // namespace

#ifdef __x86_64__
extern "C" [[gnu::used]] int arch_prctl(int request, unsigned long* features) {
  if (pretends_to_have_a_shadow_stack) return *features = 1, 0;
  return static_cast<int>(syscall(SYS_arch_prctl, request, features));
}
#endif

#if defined(__LP64__) && !SINEW_TEST_ASAN && !SINEW_TEST_TSAN
extern "C" [[gnu::used]] int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const auto result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (clock == CLOCK_REALTIME) time->tv_sec += wall_clock_step;
  return result;
}
#endif

namespace {

[[noreturn]] void finish(const char* words, int status = 0) {
  std::puts(words);
  std::fflush(stdout);
  _exit(status);
}

/// All in one function, so that a compiler which can keep an address across the switch will.
void change_threads() {
  std::atomic<bool> left{false};
  const pid_t thread = gettid();
  const std::optional<std::size_t> processor = sinew::current_processor();
  sinew::Scope scope;
  scope.go({.processor = processor}, [&] {
    for (errno = EDOM; !left;) std::this_thread::sleep_for(20us);
  });
  errno = ERANGE;
  while (gettid() == thread) sinew::yield();
  const bool kept = errno == ERANGE;
  const bool set = close(-1) == -1 && errno == EBADF;
  std::printf("kept %d, set %d, moved %d\n", kept, set, sinew::current_processor() != processor);
  left = true;
}

void require_a_view_of_system_calls() {
  long call = -1;
  std::ifstream("/proc/thread-self/syscall") >> call;
  if (call != SYS_read) finish("/proc does not show system calls", sinew::test::kCannotRunHere);
}

void yield_with_a_thread_lock(const sinew::Options& options, int tasks, bool pinned) {
  require_a_view_of_system_calls();
  dup2(STDOUT_FILENO, STDERR_FILENO);
  static std::mutex mutex;
  sinew::run(options, [=] {
    for (int i = 0; i < tasks; ++i) {
      sinew::go({.name = "taker", .processor = pinned ? std::optional(0U) : std::nullopt}, [] {
        const std::lock_guard guard(mutex);
        sinew::yield();
      });
    }
  });
}

/// Longer than it takes to report a blockage.
constexpr auto kLong = 2700ms;

void compute() {
  for (const auto end = steady_clock::now() + kLong; steady_clock::now() < end;) sched_yield();
}

void hold_up_a_task(void (*how)()) {
  sinew::run({.processors = 1}, [=] { sinew::go(std::puts, "it ran"), how(); });
}

void say_what_a_shadow_stack_causes() {
  using sinew::test::error_of;
  std::puts(error_of([] { sinew::Scheduler scheduler; }).c_str());
  finish(error_of([] { sinew::Coroutine([](auto& /*suspend*/) {}).resume(); }).c_str());
}

void pretend_to_have_a_shadow_stack() {
  pretends_to_have_a_shadow_stack = true;
  say_what_a_shadow_stack_causes();
}

/// The shadow stack starts empty, so no function that is under way may return.
void turn_on_a_shadow_stack() {
#ifdef __x86_64__
  constexpr long kEnable = 0x5001;  // ARCH_SHSTK_ENABLE
  long result = SYS_arch_prctl;
  asm volatile("syscall" : "+a"(result) : "D"(kEnable), "S"(1L) : "rcx", "r11", "memory");
  if (result == 0) say_what_a_shadow_stack_causes();
#endif
  finish("this machine has no shadow stacks", sinew::test::kCannotRunHere);
}

/// Every kind of timed wait must end, and none early, while `meanwhile` is called again and again.
void wait_in_every_way(void (*meanwhile)()) {
  static constexpr auto kLength = 5ms;
  const auto use_timer = [] {
    sinew::WaitGroup rang(1);
    sinew::Timer timer([&] { rang.done(); });
    timer.start(kLength);
    rang.wait();
  };
  const std::initializer_list<void (*)()> waits{
      [] { sinew::sleep_for(kLength); },
      [] { sinew::with_timeout(kLength, [] { sinew::sleep_for(1h); }); },
      [] { sinew::Ticker(kLength).tick(); }, use_timer};
  const std::jthread meddler([=](const std::stop_token& token) {
    while (!token.stop_requested()) meanwhile(), std::this_thread::sleep_for(1ms);
  });
  const auto wait_each = [&] {
    for (const auto wait : waits) {
      const auto start = steady_clock::now();
      wait();
      std::printf(steady_clock::now() - start >= kLength ? "+" : "-");
    }
  };
  sinew::run({.processors = 1}, wait_each);
  wait_each();
}

void step_the_wall_clock() {
  constexpr long kYear = 365L * 24 * 3600;
  const auto before = system_clock::now();
  wall_clock_step = kYear;
  if (system_clock::now() - before < 24h)
    finish("the clock cannot be replaced in this build", sinew::test::kCannotRunHere);
  wait_in_every_way([] { wall_clock_step = -wall_clock_step; });
}

void wait_after_long_uptime() {
  if (steady_clock::now().time_since_epoch() < 24h * 365 * 30)
    finish("the clock has not been put forward", sinew::test::kCannotRunHere);
  wait_in_every_way([] {});
}

/// Has every thread's later calls of the newer kernel features fail with EPERM.
void refuse_newer_calls() {
  std::vector<sock_filter> program{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
  for (const std::uint32_t call :
       std::initializer_list<std::uint32_t>{SYS_membarrier, SYS_timerfd_create}) {
    program.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    program.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM));
  }
  program.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) != 0) {
    finish("no seccomp filter can be installed", sinew::test::kCannotRunHere);
  }
}

/// Needs revocations from a blocked processor, and descriptors on a busy one.
void work_in_a_sandbox(bool from_the_start) {
  if (from_the_start) refuse_newer_calls();
  sinew::run({.processors = 2, .max_processors = 4}, [&] {
    const sinew::Pipe pipe;
    std::atomic<bool> heard{false};
    sinew::Scope scope;
    scope.go({.processor = 0}, [&] {
      std::array<char, 1> byte{};
      heard = pipe.reader.read(byte) == 1;
    });
    scope.go({.processor = 0}, [&] {
      for (int turn = 0; turn < 20'000; ++turn) sinew::yield();  // until the reader has parked
      if (!from_the_start) refuse_newer_calls();
      for (pipe.writer.write("x"); !heard;) sinew::yield();
    });
    scope.join();

    std::atomic<int> ended{0};
    sinew::Scope crowd;
    for (int i = 0; i < 100; ++i) crowd.go([&] { sinew::sleep_for(50us), ++ended; });
    while (ended < 100) std::this_thread::sleep_for(100us);
    std::printf("%d ended\n", ended.load());
  });
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, void (*)()> hazards{
      {"errno", [] { sinew::run({.processors = 2}, change_threads); }},
      {"lock-alone", [] { yield_with_a_thread_lock({.processors = 1}, 2, false); }},
      {"lock-crowded",
       [] { yield_with_a_thread_lock({.processors = 2, .max_processors = 4}, 500, false); }},
      {"lock-pinned", [] { yield_with_a_thread_lock({.processors = 2}, 2, true); }},
      {"computing", [] { hold_up_a_task(compute); }},
      {"sleeping", [] { hold_up_a_task([] { std::this_thread::sleep_for(kLong); }); }},
      {"joining", [] { hold_up_a_task([] { std::thread(compute).join(); }); }},
      {"awaiting-sleeper",
       [] {
         hold_up_a_task([] { std::thread([] { std::this_thread::sleep_for(kLong); }).join(); });
       }},
      {"pretended-shadow-stack", pretend_to_have_a_shadow_stack},
      {"shadow-stack", turn_on_a_shadow_stack},
      {"wall-clock", step_the_wall_clock},
      {"sandbox-first", [] { work_in_a_sandbox(true); }},
      {"sandbox-later", [] { work_in_a_sandbox(false); }},
      {"uptime", wait_after_long_uptime},
  };
  hazards.at(argc > 1 ? argv[1] : "")();
}
