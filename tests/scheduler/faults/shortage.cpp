// Uses Sinew under a cap, for exhaustion_test.cpp.
//
//   shortage CAP          Tries each use with an allowance of 0, 1, 2... until the cap is not felt.
//   shortage CAP SCENE    Plays one scene, with no allowance.
//
// Each trial is a process of its own. It uses Sinew under the cap, which may fail; lifts the cap
// and does the same again, which must not; and exits under the cap, leaving nothing behind.
// Whatever it throws or says on standard error is printed after the name of the use.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <sinew/hosted.hpp>
#include <sinew/sinew.hpp>
#include <thread>

#include "cap.hpp"
#include "verdicts.hpp"

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

/// Of a trial.
enum Status : std::uint8_t { kUnhindered = 0, kHindered = 10, kLeaked, kToBeRepeated };

Cap* cap = nullptr;
std::optional<std::size_t> allowance;  // none the second time

/// Each use calls this once it has set its scene.
void run_short() {
  if (allowance) cap->impose(*allowance);
}

void require(bool condition) {
  if (!condition) std::abort();
}

off_t bytes_said() { return lseek(STDERR_FILENO, 0, SEEK_CUR); }

void start_a_scheduler() {
  run_short();
  require(run({.processors = 2}, [] { return 7; }) == 7);
}

void start_the_default_scheduler() {
  run_short();
  go([] { wait_any({}); });
  require(spawn([] { return 7; }).join() == 7);
}

void start_a_hosted_scheduler() {
  run_short();
  HostedScheduler scheduler;
  const Task<int> task = scheduler.spawn([] { return yield(), 7; });
  scheduler.join();
  require(task.join() == 7);
}

void park_tasks() {
  run_short();
  WaitGroup everyone(40);
  Scope scope;
  for (int i = 0; i < 40; ++i) scope.go([&] { everyone.done(), everyone.wait(); });
  scope.join();
}

void detach_a_task() {
  const auto ended = std::make_shared<Promise<>>();
  std::shared_ptr<void> tells_its_end(nullptr, [ended](void*) { ended->set_value(); });
  run_short();
  go({.name = "a name too long for a short string", .stack_size = 1 << 20},
     [kept = std::move(tells_its_end)] {});
  ended->get();
}

void fork_and_join() {
  run_short();
  WaitGroup barrier(4);
  const int sum =
      parallel_reduce(0, 4, 0, [&](int i) { return barrier.done(), barrier.wait(), i; });
  require(sum == 6);
}

void pass_messages() {
  run_short();
  Channel<int> bounded(8);
  Channel<int> unbounded(kUnbounded);
  for (int i = 0; i < 100; ++i) unbounded.send(i);
  const TaskLocal<int> expected;
  Selector selector;
  while (*expected < 100) {
    selector.on(bounded.receiving(), [] { require(false); });
    selector.on(unbounded.receiving(), [&](auto value) { require(value == (*expected)++); }).wait();
  }
}

void use_timers() {
  Promise<> rang;
  run_short();
  Timer timer([&] { rang.set_value(); });
  timer.start(10us);
  rang.get();
  require(!with_timeout(10us, [] { sleep_for(1h); }));
}

void call_a_helper() {
  run_short();
  require(blocking([] { return 7; }) == 7);
}

void get_stuck() {
  // A thread that is slow to start counts as stuck, and then the processor has been added already.
  if (allowance && statistics().size() > 1) _exit(kToBeRepeated);
  const off_t said = bytes_said();
  run_short();
  const Task<> behind = spawn([] {});
  while (!behind.done() && bytes_said() == said) std::this_thread::sleep_for(100us);
  behind.join();
}

void read_a_byte(const Descriptor& reader, const Descriptor& writer) {
  Scope scope;
  scope.go([&] { writer.write("x"); });
  std::array<char, 1> byte{};
  require(reader.read(byte) == 1);
}

void use_a_pipe() {
  run_short();
  const Pipe pipe;
  require(!with_timeout(10us, [&] { wait(pipe.reader.readable()); }));
  read_a_byte(pipe.reader, pipe.writer);
}

void use_sockets() {
  run_short();
  const Listener listener(Address::loopback());
  const Socket client = Socket::connect(listener.address());
  // An acceptor waits for a descriptor to come free.
  if (const auto server = with_timeout(allowance ? 2ms : 1h, [&] { return listener.accept(); })) {
    read_a_byte(*server, client);
  }
}

void use_files_signals_and_processes() {
  run_short();
  require(read_file("/dev/null").empty());
  const SignalSet signals{SIGUSR1};
  require(run_command({"true"}).status.succeeded());
}

void wake_a_flood_of_tasks() {
  constexpr int kTasks = 3000;
  HostedScheduler scheduler({.stack_size = coro::kMinStackSize});
  Promise<> go_on;
  int parked = 0;
  for (int i = 0; i < kTasks; ++i) scheduler.go([&] { ++parked, go_on.get(), --parked; });
  while (parked < kTasks) scheduler.run_ready();
  run_short();
  go_on.set_value();
  scheduler.join();
  require(parked == 0);
}

void fail_thousands_of_tasks() {
  std::vector<Task<>> tasks(3000);
  for (Task<>& task : tasks) task = spawn({.stack_size = 1 << 20}, [] {});
  run_short();
  std::exception_ptr error;
  for (const Task<>& task : tasks) {
    try {
      task.join();
    } catch (const std::bad_alloc&) {
      error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
}

void resume_a_parked_task() {
  Scheduler scheduler({.processors = 1});
  Promise<> go_on;
  const Task<> parked = scheduler.spawn([&] { go_on.get(); });
  scheduler.spawn([] {}).join();
  // Not before that task's guard is down, which gives mappings back.
  while (scheduler.statistics()[0].collections == 0) std::this_thread::yield();
  run_short();
  go_on.set_value();
  parked.join();
}

/// The mappings run out before any are set aside, and come back just far enough to start a task.
void resume_the_first_task() {
  HostedScheduler scheduler;
  for (std::size_t spare = 0; allowance && spare < 30; ++spare) {
    cap->impose(spare);
    try {
      const Task<> task = scheduler.spawn([] { wait_any({}); });
      scheduler.run_ready();
      cap->impose(0);
      task.cancel();
      scheduler.join();
      return task.join();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it was refused
    }
  }
  require(!allowance);
}

void drop_a_result_on_a_new_thread() {
  Task<std::string> task = spawn([] { return std::string(100, 'x'); });
  task.join();
  std::thread([&] { run_short(), task = {}; }).join();
}

void use_the_room_of_ended_tasks() {
  constexpr std::size_t kLarge = 32 << 20;
  spawn({.stack_size = kLarge}, [] {}).join();
  const Task<> next = spawn({.stack_size = kLarge / 2}, [] {});
  if (allowance) allowance = 1;  // a little above what is mapped now
  run_short();
  next.join();
}

void dump_as_for_a_signal() noexcept {
  if (allowance) run_short(), dump();
}

struct Use {
  std::string_view name;
  bool in_a_task;
  void (*body)();
  std::size_t stack_size = coro::kDefaultStackSize;
};

constexpr std::array kUses{
    Use{"scheduler", false, start_a_scheduler},
    Use{"default", false, start_the_default_scheduler},
    Use{"hosted", false, start_a_hosted_scheduler},
    Use{"tasks", true, park_tasks},
    Use{"detached", true, detach_a_task},
    Use{"parallel", true, fork_and_join, 4 << 20},
    Use{"messages", true, pass_messages},
    Use{"timers", true, use_timers, 4 << 20},  // so that its carrier's stack needs a new mapping
    Use{"helper", true, call_a_helper},
    Use{"stuck", true, get_stuck},
    Use{"pipe", true, use_a_pipe},
    Use{"sockets", true, use_sockets},
    Use{"system", true, use_files_signals_and_processes},
};

constexpr std::array kScenes{
    Use{"flood", false, wake_a_flood_of_tasks},
    Use{"thousands", true, fail_thousands_of_tasks},
    Use{"resume", false, resume_a_parked_task},
    Use{"first", false, resume_the_first_task},
    Use{"new-thread", true, drop_a_result_on_a_new_thread},
    Use{"room", true, use_the_room_of_ended_tasks},
    Use{"dump", true, dump_as_for_a_signal},
};

int open_descriptors() {
  int count = 0;
  for (int number = 0; number < 100; ++number) count += fcntl(number, F_GETFD) != -1 ? 1 : 0;
  return count;
}

[[noreturn]] void be_a_trial(const Use& use, std::size_t first_allowance) {
  alarm(60);  // only there to end a hang
  static const int descriptors = open_descriptors();
  std::atexit([] {
    trim();
    const Resources left = resources();
    if (left == Resources{} && open_descriptors() == descriptors) return;
    std::fprintf(stderr, "left %zu blocks, %zu stacks and %d descriptors\n", left.task_blocks,
                 left.stacks, open_descriptors() - descriptors);
    _exit(kLeaked);
  });
  bool hindered = false;
  const auto twice = [&] {
    try {
      allowance = first_allowance;
      use.body();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
    }
    cap->lift();
    hindered = cap->has_refused() || bytes_said() > 0;
    allowance.reset();
    use.body();
    cap->impose(0);
  };
  // A scene keeps to its order only if no processor is added.
  const bool may_get_stuck = use.body == get_stuck;
  const Options options{
      .processors = 1, .max_processors = may_get_stuck ? 2U : 1U, .stack_size = use.stack_size};
  use.in_a_task ? run(options, twice) : twice();
  std::exit(hindered ? kHindered : kUnhindered);  // NOLINT(concurrency-mt-unsafe)
}

/// Returns whether the cap was felt. Ends the program if the trial went wrong.
bool run_trial(const Use& use, std::size_t first_allowance) {
  std::FILE* const said = fdopen(memfd_create("said", 0), "r");
  std::fflush(stdout);
  if (fork() == 0) {
    dup2(fileno(said), STDERR_FILENO);
    be_a_trial(use, first_allowance);
  }
  int status = 0;
  ::wait(&status);
  std::fseek(said, 0, SEEK_SET);
  for (std::array<char, 512> line{}; std::fgets(line.data(), line.size(), said) != nullptr;) {
    std::printf("%s: %s", std::string(use.name).c_str(), line.data());
  }
  std::fclose(said);
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  if (code == kToBeRepeated) return run_trial(use, first_allowance);
  if (code == kHindered || code == kUnhindered) return code == kHindered;
  std::fprintf(stderr, "%s, with an allowance of %zu, %s (%d)\n", std::string(use.name).c_str(),
               first_allowance, code == kLeaked ? "leaked" : "died", code);
  std::exit(1);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace
}  // namespace sinew::test

int main(int argc, char** argv) {
  using namespace sinew::test;
  cap = Cap::named(argc > 1 ? argv[1] : "");
  if (cap == nullptr) return std::puts("this machine does not enforce the cap"), kCannotRunHere;
  if (argc > 2) {
    const auto* const scene = std::ranges::find(kScenes, argv[2], &Use::name);
    require(scene != kScenes.end());
    run_trial(*scene, 0);
    return 0;
  }
  for (const Use& use : kUses) {
    for (std::size_t tried = 0; run_trial(use, tried);) require(++tried < 10'000);
  }
}
