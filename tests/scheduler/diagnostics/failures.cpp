// Fails in the way that the variable FAILURE names. fatal_test.cpp reads what is said about that.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <map>
#include <mutex>
#include <sinew/async.hpp>
#include <sinew/main.hpp>
#include <sinew/sinew.hpp>
#include <thread>

using namespace std::chrono_literals;

namespace bank {

enum class Speed : std::uint8_t { slow, fast };

struct Account {
  sinew::Mutex mutex;
};

namespace {

sinew::Channel<int> never;
int* volatile nowhere = nullptr;
volatile int sink = 0;

void say(const char* line) {
  std::puts(line);
  std::fflush(stdout);
}

// Each is called in one way only, which invites the optimiser to inline it or to clone it.

void take_both(Account& first, Account& second) {
  const std::lock_guard one(first.mutex);
  sinew::sleep_for(1ms);
  const std::lock_guard other(second.mutex);
}

void transfer(int amount, std::string&& memo, Speed /*unused*/, Account* from, Account* to) {
  sink = amount;
  memo.clear();
  take_both(*from, *to);
}

[[gnu::noinline]] void check(int balance, int limit) {
  if (balance < limit) throw std::runtime_error("overdrawn");
  sink = balance;
}

[[gnu::noinline]] void throw_cancelled_if(bool condition) {
  if (condition) throw sinew::Cancelled{};
}

void give_up(bool really) {
  throw_cancelled_if(really);
  sink = 0;
}

void audit(double rate, const char* branch) {
  const std::unique_ptr<const char, void (*)(const char*)> farewell("unwound", say);
  check(static_cast<int>(rate) + sink, 100);
  say(branch);
}

__attribute__((noinline, no_sanitize("undefined"))) void store(int value, bool twice) {
  *nowhere = value;
  if (twice) say("again");
}

void settle(long entry, char grade) {
  store(static_cast<int>(entry), false);
  sink = grade - 'A';
}

[[gnu::noinline]] int descend(int depth) {
  if (depth < 0) return 0;
  volatile int room[64] = {depth};  // NOLINT(modernize-avoid-c-arrays)
  sink = descend(depth + 1);
  return room[0];
}

void await_customers(int counter) { sink = never.recv().value_or(counter); }

void spin(std::atomic<bool>* started) {
  *started = true;
  while (!sinew::cancelled()) sink = 0;
}

void deadlock() {
  static Account left;
  static Account right;
  sinew::Scope scope;
  scope.go({.name = "left"}, transfer, 30, std::string("rent"), Speed::fast, &left, &right);
  scope.go({.name = "right"}, transfer, -5, std::string("refund"), Speed::slow, &right, &left);
}

sinew::Async<bool> await_both(Account& first, Account& second) {
  co_await first.mutex.locking();
  const std::lock_guard one(first.mutex, std::adopt_lock);
  co_await sinew::after(1ms);
  co_await second.mutex.locking();
  second.mutex.unlock();
  co_return true;
}

/// GCC 11 and 12 give this an unusual frame, since it awaits in a condition and has no variable.
sinew::Async<> approve(Account& first, Account& second) {
  if (co_await await_both(first, second)) sink = 1;
}

sinew::Async<> wire(int amount, std::string /*memo*/, Account* from, Account* to) {
  const auto clear = [&]() -> sinew::Async<> { co_await approve(*from, *to); };
  co_await clear();
  sink = amount;
}

void stackless_deadlock() {
  static Account left;
  static Account right;
  sinew::Scope scope;
  scope.go({.name = "left"}, wire, 30, std::string("rent"), &left, &right);
  scope.go({.name = "right"}, transfer, -5, std::string("refund"), Speed::slow, &right, &left);
}

void join_cycle() {
  Account account;
  const std::lock_guard held(account.mutex);
  sinew::spawn({.name = "outer"}, [&] {
    sinew::Scope scope;
    scope.go({.name = "inner"}, [&] { const std::lock_guard wanted(account.mutex); });
  }).join();
}

void with_bystander() {
  sinew::go({.name = "teller"}, await_customers, 7);
  sinew::yield();
}

void crash() {
  with_bystander();
  sinew::go({.name = "clerk"}, settle, 9'000'000'000, 'A');
}

void awaited_crash() {
  Account account;
  sinew::Scope scope;
  const sinew::Task<> clerk = scope.spawn({.name = "clerk"}, [&] {
    const std::lock_guard held(account.mutex);
    sinew::sleep_for(1s);  // of virtual time, which passes once all the others wait
    std::abort();
  });
  sinew::go({.name = "manager"}, [clerk] { sinew::wait(clerk.ending()); });
  scope.go({.name = "payer"}, [&] { const std::lock_guard wanted(account.mutex); });
  scope.join();
}

void corrupt_heap() {
  auto* volatile const block = static_cast<std::size_t*>(std::calloc(1, 1 << 15));
  block[(1 << 15) / sizeof *block + 1] = SIZE_MAX - 14;  // the size of what follows
  for (int i = 0; i < 100; ++i) std::free(std::calloc(1, 1 << 16));
  std::abort();
}

void late_thread() {
  std::thread([] {
    std::this_thread::sleep_for(300ms);
    never.send(1);
  }).detach();
  await_customers(1);
  say("woken");
  await_customers(2);
}

void serve() {
  static std::atomic<bool> started{false};
  with_bystander();
  sinew::go({.name = "busy"}, spin, &started);
  while (!started) sinew::sleep_for(1ms);
  say("serving");
  sinew::wait_any({});
}

void for_debugger() {
  with_bystander();
  sinew::go([] { sinew::sleep_for(24h); });
  sinew::go([] { sinew::blocking(pause); });
  static Account closed;
  const std::lock_guard held(closed.mutex);
  sinew::go(wire, -30, std::string("rent"), &closed, &closed);
  sinew::go([]() -> sinew::Async<> {
    while (true) co_await sinew::yielding();
  });
  sinew::yield();
  sinew::go([] {});
  raise(SIGTRAP);
}

void wait_in_destructor() {
  struct Farewell {
    ~Farewell() { sinew::sleep_for(1s); }
  };
  sinew::with_timeout(0s, [] { const Farewell farewell; });
}

/// A task outlasts its cancellation, which starts the exit watchdog. Then an exit handler hangs,
/// with standard error on a full pipe that nobody reads.
void hang_in_exit() {
  std::printf("buffered");
  sinew::go({.daemon = true}, [] {
    const sinew::Shield shield;
    sinew::wait_any({});
  });
  std::atexit([] {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_NONBLOCK) != 0 || dup2(ends[1], STDERR_FILENO) < 0) std::abort();
    while (write(STDERR_FILENO, "12345678", 8) > 0) {
    }
    while (true) pause();
  });
}

const std::map<std::string_view, void (*)()> kWays{
    {"hang_in_exit", hang_in_exit},
    {"wait_in_destructor", wait_in_destructor},
    {"escape_from_timed_block",
     [] { sinew::go([] { sinew::with_timeout(1h, [] { audit(2.5, "north"); }); }); }},
    {"stray_cancelled", [] { sinew::go(give_up, true); }},
    {"deadlock", deadlock},
    {"seeded_deadlock", deadlock},
    {"stackless_deadlock", stackless_deadlock},
    {"join_cycle", join_cycle},
    {"escape", [] { with_bystander(), sinew::go({.name = "auditor"}, audit, 2.5, "north"); }},
    {"crash", crash},
    {"awaited_crash", awaited_crash},
    {"crash_after_handler", crash},
    {"overflow", [] { sinew::go({.name = "deep", .stack_size = 64 << 10}, descend, 0); }},
    {"null_call",
     [] { with_bystander(), reinterpret_cast<void (*)()>(nowhere)(), say("returned"); }},
    {"crash_outside", [] { std::thread([] { settle(1, 'B'); }).join(); }},
    {"corrupt_heap", corrupt_heap},
    {"late_thread", late_thread},
    {"serve", serve},
    {"for_debugger", for_debugger},
};

bool is_asked_for(std::string_view way) {
  const char* const asked = std::getenv("FAILURE");  // NOLINT(concurrency-mt-unsafe)
  return asked != nullptr && way == asked;
}

}  // namespace
}  // namespace bank

sinew::Options taskoptions() {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  if (bank::is_asked_for("crash_after_handler")) {
    std::signal(SIGSEGV,
                [](int) { bank::sink = static_cast<int>(write(2, "earlier handler\n", 16)); });
  }
  if (bank::is_asked_for("awaited_crash") || bank::is_asked_for("stackless_deadlock")) {
    return {.virtual_time = true};
  }
  if (bank::is_asked_for("seeded_deadlock")) return {.virtual_time = true, .seed = 42};
  return {.processors = bank::is_asked_for("serve") ? 2U : 1U};
}

int taskmain(int /*argc*/, char** /*argv*/) {
  static const sinew::LastResort resort(
      [](void*) noexcept { bank::sink = static_cast<int>(write(2, "last resort\n", 12)); },
      nullptr);
  for (const auto& [name, way] : bank::kWays) {
    if (bank::is_asked_for(name)) way();
  }
  return 0;
}
