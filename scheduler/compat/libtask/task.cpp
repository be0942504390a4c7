// Creating and ending libtask's tasks, and ending the process with them.
#include <pthread.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sinew/hosted.hpp>
#include <sinew/sleep.hpp>

#include "diagnostics/error_report.hpp"
#include "libtask/program.hpp"
#include "runtime/scheduler/host_driver.hpp"
#include "runtime/scheduler/state.hpp"

// Null in a process without LeakSanitizer.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __lsan_register_root_region(const void* start, std::size_t size);

namespace sinew::libtask {
namespace {

/// Added to the stack size that a task asks for, to hold Sinew's own frames and a signal's.
constexpr std::size_t kHeadroom = coro::kMinStackSize;
/// Tasks that fit get this size, which the scheduler starts fastest. Untouched pages cost nothing
/// but addresses, which are scarce only on 32 bits.
constexpr std::size_t kUsualStack = std::size_t{sizeof(void*) == 8 ? 256 : 48} << 10;

[[noreturn]] void exit_with(int status) noexcept {
  std::exit(status);  // NOLINT(concurrency-mt-unsafe): only the main thread runs tasks
}

void exit_if_done() noexcept {
  if (program.ordinary == 0) exit_with(program.status);
}

bool run_task(detail::TaskRecord& record) noexcept {
  auto& self = static_cast<Task&>(record);
  self.type = &kTaskType;
  StackData base;
  base.data = nullptr;
  base.name[0] = '\0';
  std::atomic_signal_fence(std::memory_order_seq_cst);  // for list_tasks()
  self.base = &base;
  if (sigsetjmp(base.exit, 0) == 0) {
    self.function(self.argument);
    program.status = 0;
  }
  if (!self.is_system) --program.ordinary;
  exit_if_done();
  decltype(program.tasks)::remove(self);
  self.base = nullptr;
  if (--program.unblocked == 0) report_stall();
  return true;
}

/// A task ends without having started only while an error is being handled, such as a lack of
/// stacks. libtask has no way to report that but to abort.
void abort_unstarted(detail::TaskRecord& /*task*/) noexcept {
  detail::fatal("taskcreate: " + detail::describe(std::current_exception()));
}

const detail::TaskType kUnstartedType = [] {
  detail::TaskType type = kTaskType;
  type.destroy_callable = abort_unstarted;
  return type;
}();

Task& make_task(void (*function)(void*), void* argument, std::size_t stack_bytes) {
  constexpr std::uint8_t kSizeClass = detail::size_class_for(sizeof(Task));
  Task& task =
      *new (detail::allocate_block(kSizeClass, sizeof(Task))) Task(kUnstartedType, kSizeClass);
  task.function = function;
  task.argument = argument;
  task.stack_bytes = static_cast<unsigned>(stack_bytes);
  task.number = ++program.last_number;
  ++program.ordinary;
  ++program.unblocked;
  static_cast<detail::Link<InProgram>&>(task).next = &program.tasks;
  std::atomic_signal_fence(std::memory_order_seq_cst);  // for list_tasks()
  program.tasks.push_back(task);
  return task;
}

/// `scheduler` is null when the caller is a task.
[[gnu::always_inline]] inline int start(void (*function)(void*), void* argument,
                                        unsigned stack_size,
                                        detail::SchedulerState* scheduler) noexcept {
  try {
    if (stack_size > coro::kMaxStackSize) coro::check_stack_size(stack_size);
    const std::size_t bytes = std::min(stack_size + kHeadroom, coro::kMaxStackSize);
    Task& task = make_task(function, argument, bytes);
    if (bytes <= kUsualStack) {
      detail::launch(task, scheduler, nullptr, nullptr);
    } else {
      const TaskOptions options{.stack_size = bytes};
      detail::launch(task, scheduler, nullptr, &options);
    }
    task.origin = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
    return static_cast<int>(task.number);
  } catch (const std::exception& error) {
    detail::fatal(std::string("taskcreate: ") + error.what());
  }
}

/// Programs exit while tasks are parked. Memory that those tasks can reach is not a leak, so
/// LeakSanitizer is told to scan them.
void show_tasks_to_leak_checker() noexcept {
  for (Task* task = program.tasks.first(); task != nullptr; task = program.tasks.after(*task)) {
    __lsan_register_root_region(task, sizeof(Task));
    if (!task->stack) continue;
    const std::byte* const bottom = task->stack.bottom();
    __lsan_register_root_region(bottom, static_cast<std::size_t>(task->stack.top() - bottom));
  }
}

/// The child of a fork has a copy of every task. It must leave the parent's reactor alone, so those
/// that await descriptors begin their waits again.
void resume_in_child() noexcept {
  detail::Processor* const processor = detail::this_processor();
  if (processor == nullptr) return;
  processor->poller.drop_reactor();
  Wakeups wakeups;
  for (Task* task = program.tasks.first(); task != nullptr; task = program.tasks.after(*task)) {
    const Locked locked(task->lock);
    if (!task->blocking.blocked) wakeups.claim(*task, nullptr);
  }
}

struct MainThread : HostedScheduler {
  MainThread() : HostedScheduler({.stack_size = kUsualStack}) {}
  using HostedScheduler::state;
};

}  // namespace

Program program;

// A dump reads `function` and `argument` as the task's snapshot.
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
constinit const detail::TaskType kTaskType{
    .call = run_task,
    .destroy_callable = nullptr,
    .destroy_result = nullptr,
    .signature = detail::Snapshot<std::tuple<void (*)(void*), void*>>::kSignature,
    .record_size = offsetof(Task, function)};

void run_program(void (*first)(void*), void* argument, unsigned stack_size) {
  if (__lsan_register_root_region != nullptr) std::atexit(show_tasks_to_leak_checker);
  static MainThread& scheduler = *new MainThread;  // never stopped, as that would unwind tasks
  pthread_atfork(nullptr, nullptr, resume_in_child);
  start(first, argument, stack_size, &scheduler.state());
  scheduler.state().host->settle();
}

void refuse_caller() noexcept {
  detail::fatal("task.h was used outside taskmain and the tasks of taskcreate");
}

void report_stall() noexcept {
  exit_if_done();
  if (program.has_io_task) return;
  std::fprintf(stderr, "no runnable tasks! %d tasks stalled\n", program.ordinary);
  exit_with(EXIT_FAILURE);
}

}  // namespace sinew::libtask

using namespace sinew::libtask;

int taskcreate(void (*function)(void*), void* argument, unsigned stacksize) {
  running();
  return start(function, argument, stacksize, nullptr);
}

void taskexit(int status) {
  program.status = status;
  siglongjmp(running().base->exit, 1);
}

void taskexitall(int status) { exit_with(status); }

void tasksystem() {
  if (std::exchange(running().is_system, true) || --program.ordinary > 0) return;
  // The caller runs on until its next switch, and may create a task before that.
  sinew::go({.priority = sinew::kMaxPriority}, exit_if_done);
}

int taskyield() {
  running().state = "yield";
  const sinew::detail::Processor& processor = *sinew::detail::this_processor();
  const std::uint64_t before = processor.queue.switches();
  sinew::detail::give_way();
  return static_cast<int>(processor.queue.switches() - before) - (program.has_io_task ? 0 : 1);
}

int anyready() {
  running();
  return program.has_io_task || sinew::detail::this_processor()->statistics().ready > 0 ? 1 : 0;
}

unsigned taskdelay(unsigned milliseconds) {
  begin_io("delay");
  const sinew::TimePoint start = sinew::now();
  sinew::sleep_until(start + std::chrono::milliseconds(milliseconds));
  return static_cast<unsigned>((sinew::now() - start) / std::chrono::milliseconds(1));
}

unsigned taskid() { return running().number; }

void** taskdata() { return &running().base->data; }

void needstack(int bytes) {
  constexpr std::int64_t kMargin = 256;
  const Task& self = running();
  const std::int64_t used = self.stack.top() - static_cast<std::byte*>(__builtin_frame_address(0));
  const std::int64_t left = self.stack_bytes - used;
  if (left >= bytes + kMargin) return;
  // Not fprintf, which takes more stack than may be left.
  std::array<char, 96> line{};
  std::snprintf(line.data(), line.size(), "task stack overflow: task %u needs %d bytes of %d\n",
                self.number, bytes, static_cast<int>(left));
  std::fputs(line.data(), stderr);
  std::abort();
}
