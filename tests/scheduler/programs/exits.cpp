// Ends, in the way that its argument names, while schedulers are at work. For process_test.cpp.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <sinew/sinew.hpp>
#include <sinew/testing.hpp>
#include <string_view>
#include <thread>

#include "support/probes.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): exit() is what is being tested
namespace {

using namespace std::chrono_literals;
using sinew::Scheduler;

std::atomic<int> unwound{0};

void hang() { sinew::wait_any({}); }

/// Registered before any scheduler exists, so called after Sinew's own handler.
void report() {
  sinew::trim();
  const sinew::Resources left = sinew::resources();
  std::printf("unwound %d, %s\n", unwound.load(), left == sinew::Resources{} ? "freed" : "kept");
}

void read_from_a_child() {
  const sinew::Pipe pipe;
  sinew::Scope scope;
  scope.go([&] { pipe.writer.write("x"); });
  std::array<char, 1> byte{};
  pipe.reader.read(byte);
}

/// Returns once four tasks are yielding, sleeping, waiting, and starting others for I/O.
template <class Start>
void keep_busy(Start start) {
  sinew::WaitGroup started(4);
  const std::initializer_list<void (*)()> steps{sinew::yield, [] { sinew::sleep_for(100us); }, hang,
                                                read_from_a_child};
  for (const auto step : steps) {
    start([&started, step] {
      const sinew::test::Finally guard([] { ++unwound; });
      for (started.done();;) step();
    });
  }
  started.wait();
}

Scheduler& busy_scheduler(std::size_t processors) {
  Scheduler& scheduler = Scheduler::create({.processors = processors});
  keep_busy([&](auto task) { scheduler.go(task); });
  return scheduler;
}

void exit_from_a_task(std::size_t processors) {
  busy_scheduler(processors).go([] { std::exit(3); });
  hang();
}

void exit_from_a_thread(std::size_t processors) {
  busy_scheduler(processors);
  std::thread([] { std::exit(3); }).detach();
  hang();
}

void exit_from_a_helper(std::size_t processors) {
  busy_scheduler(processors).go([] { sinew::blocking([] { std::exit(3); }); });
  hang();
}

void leave_a_task_that_never_ends(std::size_t processors) {
  static sinew::Promise<> shielded;
  busy_scheduler(processors).go({.name = "stubborn"}, [] {
    const sinew::Shield shield;
    shielded.set_value();
    hang();
  });
  shielded.get();
}

void leave_a_task_that_never_waits(std::size_t processors) {
  static sinew::Promise<> started;
  Scheduler::create({.processors = processors}).go({.name = "stubborn"}, [] {
    for (started.set_value();;) pause();
  });
  started.get();
}

void fork_and_exit(std::size_t processors) {
  Scheduler& scheduler = busy_scheduler(processors);
  if (fork() == 0) {
    std::atexit([] { std::printf("child: "); });
    std::exit(5);
  }
  int status = 0;
  wait(&status);
  scheduler.spawn([] { sinew::sleep_for(1ms); }).join();
  std::printf("status %d, parent: ", WEXITSTATUS(status));
}

void fork_and_spawn(std::size_t processors) {
  Scheduler& scheduler = busy_scheduler(processors);
  if (fork() == 0) {
    std::puts(sinew::test::error_of([&] { scheduler.spawn([] {}).join(); }).c_str());
    std::fflush(stdout);
    _exit(0);
  }
  wait(nullptr);
}

void fork_and_exec(std::size_t processors) {
  busy_scheduler(processors);
  if (fork() == 0) _exit(execlp("echo", "echo", "child", nullptr));
  wait(nullptr);
}

void fork_in_a_task(std::size_t /*processors*/) {
  sinew::run({.processors = 1}, [] {
    const pid_t parent = getpid();
    sinew::go(
        [parent] { std::printf("sibling in the %s, ", getpid() == parent ? "parent" : "child"); });
    if (fork() == 0) {
      sinew::sleep_for(1ms);
      std::printf("child slept, ");
      std::fflush(stdout);
      _exit(0);
    }
    wait(nullptr);
  });
}

/// Each child starts a task while, in the parent, threads were busy recycling them.
void fork_again_and_again(std::size_t processors) {
  Scheduler scheduler({.processors = processors});
  const std::jthread submitter([&](const std::stop_token& token) {
    while (!token.stop_requested()) scheduler.spawn([] {}).join();
  });
  int sum = 0;
  for (int round = 0; round < 50; ++round) {
    if (fork() == 0) _exit(sinew::run({.processors = 1}, [] { return 1; }));
    int status = 0;
    wait(&status);
    sum += WEXITSTATUS(status);
  }
  std::printf("%d children, ", sum);
}

void fork_during_a_callback(std::size_t /*processors*/) {
  static sinew::Promise<> called;
  static sinew::Promise<> forked;
  static sinew::Event event([] { called.set_value(), forked.get(); });
  event.post();
  called.get();
  if (fork() == 0) std::exit(0);
  wait(nullptr);
  forked.set_value();
}

void exit_from_a_callback(std::size_t processors) {
  static sinew::Timer timer([] { std::exit(3); });
  static const std::unique_ptr<sinew::Mutex, void (*)(sinew::Mutex*)> locks_as_it_goes(
      new sinew::Mutex, [](sinew::Mutex* mutex) { mutex->lock(), mutex->unlock(), delete mutex; });
  busy_scheduler(processors);
  timer.start(0s);
  hang();
}

void return_while_threads_start_tasks(std::size_t threads) {
  static sinew::WaitGroup going(static_cast<std::ptrdiff_t>(threads));
  while (threads-- > 0) {
    std::thread([] {
      sinew::go([] {});
      going.done();
      while (!sinew::test::throws<sinew::Stopped>([] { sinew::spawn([] {}).join(); })) {
      }
    }).detach();
  }
  going.wait();
}

struct UsesSinewAsItGoes {
  ~UsesSinewAsItGoes() {
    mutex.lock();
    sinew::sleep_for(100us);
    mutex.unlock();
    std::printf("%d ", sinew::run({.processors = 1}, [] { return 7; }));
  }
  sinew::Mutex mutex;
};

void use_from_static_destructors(std::size_t processors) {
  static const auto made_before = std::make_unique<UsesSinewAsItGoes>();
  busy_scheduler(processors);
  static const auto made_after = std::make_unique<UsesSinewAsItGoes>();
}

void use_from_an_earlier_handler(std::size_t processors) {
  std::atexit([] { std::printf("%d ", sinew::spawn([] { return 7; }).join()); });
  busy_scheduler(processors);
}

struct PoisonsItself {
  ~PoisonsItself() {
    alive = false;
    const std::lock_guard guard(mutex);
    sinew::sleep_for(1ms);  // time for a task to see it
  }
  void watch() const {
    while (alive) sinew::yield();
    std::abort();
  }
  std::atomic<bool> alive{true};
  sinew::Mutex mutex;
};

void outlive_no_static(std::size_t processors) {
  static PoisonsItself made_before;
  Scheduler::create({.processors = processors}).go([] { made_before.watch(); });
  sinew::run({.processors = processors}, [] {
    static PoisonsItself made_after;
    sinew::go({.daemon = true}, [] { made_after.watch(); });
  });
}

/// The task makes its static object after the scheduler, and uses it until it has unwound.
Scheduler& use_a_late_static(std::size_t processors) {
  static sinew::Promise<> made;
  Scheduler& scheduler = Scheduler::create({.processors = processors});
  scheduler.go([&scheduler] {
    static PoisonsItself late;
    // The scheduler is still there for a destructor, and so is a default one.
    static const sinew::test::Finally uses_sinew([&scheduler] {
      scheduler.stop();
      std::printf("%d ", sinew::spawn([] { return 7; }).join());
    });
    made.set_value();
    late.watch();
  });
  made.get();
  return scheduler;
}

void exit_beside_a_late_static(std::size_t processors, void (*ending)()) {
  use_a_late_static(processors).go(ending);
  hang();
}

/// The daemon ends only once it has been named.
void stop_a_slow_daemon(std::size_t processors) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0 || dup2(ends[1], STDERR_FILENO) < 0) std::abort();
  sinew::run({.processors = processors}, [&] {
    sinew::go({.name = "stubborn", .daemon = true}, [&] {
      const sinew::Shield shield;
      sinew::blocking([&] {
        std::string heard;
        for (char byte = 0; !heard.ends_with("a blocking call") && read(ends[0], &byte, 1) == 1;) {
          heard += byte;
        }
        std::puts(heard.c_str());
      });
    });
  });
}

void run_until_a_signal(std::size_t processors) {
  {
    const sinew::CancelOnSignal cancel;
    const bool cancelled = sinew::test::throws<sinew::Cancelled>([&] {
      sinew::run({.processors = processors}, [] {
        keep_busy([](auto task) { sinew::go(task); });
        kill(getpid(), SIGTERM);
      });
    });
    std::printf("cancelled %d by %d, ", cancelled, cancel.signal());
  }
  sinew::sleep_for(1us);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, void (*)(std::size_t)> endings{
      {"return", [](std::size_t n) { busy_scheduler(n), busy_scheduler(n); }},
      {"stopped", [](std::size_t n) { busy_scheduler(n).stop(); }},
      {"default", [](std::size_t /*n*/) { keep_busy([](auto task) { sinew::go(task); }); }},
      {"task", exit_from_a_task},
      {"thread", exit_from_a_thread},
      {"helper", exit_from_a_helper},
      {"never-ends", leave_a_task_that_never_ends},
      {"never-waits", leave_a_task_that_never_waits},
      {"fork-exit", fork_and_exit},
      {"fork-spawn", fork_and_spawn},
      {"fork-exec", fork_and_exec},
      {"fork-task", fork_in_a_task},
      {"fork-often", fork_again_and_again},
      {"fork-callback", fork_during_a_callback},
      {"callback", exit_from_a_callback},
      {"starters", return_while_threads_start_tasks},
      {"statics", use_from_static_destructors},
      {"handler", use_from_an_earlier_handler},
      {"poison", outlive_no_static},
      {"late-return", [](std::size_t n) { sinew::go([] {}), use_a_late_static(n); }},
      {"late-task", [](std::size_t n) { exit_beside_a_late_static(n, [] { std::exit(3); }); }},
      {"late-helper",
       [](std::size_t n) {
         exit_beside_a_late_static(n, [] { sinew::blocking([] { std::exit(3); }); });
       }},
      {"slow-daemon", stop_a_slow_daemon},
      {"signal", run_until_a_signal},
      {"seeded-abort",
       [](std::size_t /*n*/) { static_cast<void>(sinew::find_failing_seed(abort, {1, 4321})); }},
  };
  if (argc != 3) return 2;
  std::atexit(report);
  endings.at(argv[1])(std::stoul(argv[2]));
}
// NOLINTEND(concurrency-mt-unsafe)
