// Threads and time. A thread is one of Relacy's fibers. One that waits with no deadline is parked
// in Relacy, which so finds deadlocks; one that has a deadline or is stalled is only passed over.
#include "engine/engine.hpp"
#include "engine/image.hpp"
#include "engine/search.hpp"

namespace model {
namespace {

/// Many times what the longest check takes.
constexpr long kMostSteps = 200'000;
constexpr Time kStepTime = 20;
/// Far more than it takes, so that loops which spin for some microseconds have few rounds.
constexpr Time kClockTime = 1'500;

struct Fiber {
  void (*entry)(void*) = nullptr;
  void* argument = nullptr;
  const void* key = nullptr;
  Time due = 0;
};

std::array<Fiber, kThreads> fibers;
void (*main_program)() = nullptr;
Time present = 0;
long steps = 0;
int started = 0;

Fiber& fiber_of(rl::thread_id_t thread) noexcept { return fibers[static_cast<unsigned>(thread)]; }
Fiber& running_fiber() noexcept { return fiber_of(running_thread().index_); }

void let_others_run() noexcept {
  rl::ctx().sched();
  image.switch_to(running_thread().index_);
}

/// Relacy's own schedulers know no time, and its random one never holds a thread up for long.
class Chooser : public rl::scheduler<Chooser, rl::scheduler_thread_info, kThreads> {
 public:
  struct task_t {};  // NOLINT(readability-identifier-naming)
  using scheduler::scheduler;

  rl::thread_id_t iteration_begin_impl() noexcept {
    image.restore();
    forget_memory();
    search.begin_execution();
    fibers = {};
    present = kMillisecond;
    steps = 0;
    started = 1;
    return 0;
  }
  bool iteration_end_impl() noexcept {
    is_concurrent = false;
    return !search.end_execution();
  }

  rl::thread_id_t schedule_impl(rl::unpark_reason& /*reason*/, unsigned /*yield*/) noexcept {
    // The running thread first, the others that are due in turn, and then the sleepers.
    std::array<rl::thread_id_t, kThreads> order{};
    unsigned count = 0;
    Time earliest = kNever;
    for (const rl::thread_id_t thread : running_threads) {
      if (thread != 0 && fiber_of(thread).entry == nullptr) return thread;  // unused, and ends
      earliest = std::min(earliest, fiber_of(thread).due);
    }
    present = std::max(present, earliest);
    const auto list = [&](bool due) {
      for (rl::thread_id_t turn = 0; turn < kThreads; ++turn) {
        const rl::thread_id_t thread = (thread_->index_ + turn) % kThreads;
        if (threads_[thread].state_ != rl::thread_state_running) continue;
        if ((fiber_of(thread).due <= present) == due) order[count++] = thread;
      }
    };
    list(true);
    if (search.is_exhaustive()) list(false);
    const rl::thread_id_t chosen = order[search.deviate(count)];
    present = std::max(present, fiber_of(chosen).due);
    return chosen;
  }

  /// Relacy asks only whether a load is to look one store further back.
  unsigned rand_impl(unsigned /*limit*/, rl::sched_type /*type*/) noexcept {
    return search.reads_stale() ? 1 : 0;
  }

  rl::iteration_t iteration_count_impl() const noexcept { return iter_; }
  void get_state_impl(std::ostream& /*stream*/) noexcept {}
  void set_state_impl(std::istream& /*stream*/) noexcept {}
  void on_thread_block(rl::thread_id_t /*thread*/, bool /*yield*/) noexcept {}
};

struct Process : rl::test_suite<Process, 1> {
  // NOLINTNEXTLINE(readability-identifier-naming)
  static constexpr rl::thread_id_t dynamic_thread_count = kThreads - 1;
  static void thread(unsigned /*index*/) { main_program(); }
};

}  // namespace

void explore(void (*program)()) {
  main_program = program;
  std::ostream nowhere(nullptr);
  rl::ostringstream state;
  rl::test_params parameters;
  parameters.progress_stream = &nowhere;
  parameters.execution_depth_limit = UINT_MAX;
  const rl::test_result_e result = rl::run_test<Process, Chooser>(parameters, state, false);
  if (result == rl::test_result_deadlock) fail("deadlock: every thread is blocked for ever");
  require(result == rl::test_result_success, rl::test_result_str(result));
}

void step_at(const void* place) noexcept {
  if (!is_concurrent) return;
  require(++steps < kMostSteps, "livelock: the check does not end");
  present += kStepTime;
  const Time stall = search.stall_at(image.offset_of(place));
  if (stall > 0) running_fiber().due = present + stall;
  if (stall > 0 || search.may_switch()) let_others_run();
}

void step() noexcept { step_at(__builtin_return_address(0)); }

Time now() noexcept { return present += kClockTime; }

unsigned choose(unsigned count) noexcept { return search.choose(count); }

void block(const void* key, Time deadline) noexcept {
  record("block", __builtin_return_address(0), key, static_cast<std::uint64_t>(deadline));
  Fiber& self = running_fiber();
  self.key = key;
  self.due = deadline;
  if (deadline == kNever) {
    rl::ctx().park_current_thread(false, false, false, {});
    image.switch_to(running_thread().index_);
  } else {
    if (search.by_chance(4)) self.due += search.delay();  // timers are late
    let_others_run();
  }
  self.key = nullptr;
}

void unblock(const void* key) noexcept {
  record("unblock", __builtin_return_address(0), key);
  for (rl::thread_id_t thread = 0; thread < kThreads; ++thread) {
    Fiber& fiber = fiber_of(thread);
    if (fiber.key != key) continue;
    fiber.key = nullptr;
    if (std::exchange(fiber.due, 0) == kNever) rl::ctx().unpark_thread(thread, false, {});
  }
}

bool start_thread(void (*entry)(void*), void* argument) noexcept {
  if (started == kThreads) return false;
  is_concurrent = true;
  fiber_of(kThreads - started++) = {.entry = entry, .argument = argument};  // Relacy counts down
  const auto run = [](void* /*unused*/) -> void* {
    image.switch_to(running_thread().index_);
    running_fiber().entry(running_fiber().argument);
    return nullptr;
  };
  rl::ctx().create_thread(run, nullptr);
  return true;
}

}  // namespace model
