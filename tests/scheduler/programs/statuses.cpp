// A taskmain that ends in the way that its argument names. For process_test.cpp.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <sinew/main.hpp>
#include <sinew/sinew.hpp>
#include <string_view>

#include "support/probes.hpp"

namespace {

using namespace std::chrono_literals;

void say(const char* words) {
  std::printf("%s;", words);
  std::fflush(stdout);
}

const sinew::test::Finally kStatic([] { say("statics"); });

void hang() { sinew::wait_any({}); }
void fail() { throw std::runtime_error("the cause"); }

void wait_and_unwind() {
  const sinew::test::Finally guard([] { say("unwound"); });
  hang();
}

void unwind_for_ever() {
  const sinew::test::Finally guard([] { say("unwinding"), hang(); });
  say("ready");
  hang();
}

void unwind_slowly() {
  const sinew::test::Finally guard([] { sinew::sleep_for(1200ms), say("unwound"); });
  hang();
}

void end_with_a_mutex() {
  static sinew::Mutex mutex;
  mutex.lock();
}

void fail_in_an_event() {
  sinew::Event event(fail);
  event.post();
  hang();
}

void fail_in_a_child_while_unwinding() {
  sinew::test::throws<int>([] {
    sinew::Scope scope;
    scope.go(fail);
    throw 0;
  });
}

/// Starts a task that cancellation does not end, and leaves output in two kinds of buffer.
void start_stubborn(void (*body)(), bool daemon = true) {
  static sinew::Promise<> started;
  static std::ofstream file("/dev/stdout", std::ios::app);
  std::array<int, 2> silent{};
  if (pipe(silent.data()) != 0 || dup2(silent[0], STDIN_FILENO) < 0) std::abort();
  sinew::go({.name = "stubborn", .daemon = daemon}, [body] {
    const sinew::Shield shield;
    started.set_value();
    body();
  });
  started.get();
  if (!daemon) say("ready");
  file << "file;";
  std::printf("buffered;");
}

void read_console() {
  while (std::cin.get() != '\n') std::cin.clear(), std::clearerr(stdin);
}

void use_a_static_for_ever() {
  static std::atomic<bool> destroyed{false};
  static const sinew::test::Finally poison([] { destroyed = true, usleep(20'000); });
  while (!destroyed) usleep(100);
  std::abort();
}

void hold_what_a_destructor_needs() {
  static std::mutex mutex;
  static const sinew::test::Finally locks([] { const std::lock_guard guard(mutex); });
  for (mutex.lock();;) pause();
}

}  // namespace

#ifdef WITH_OPTIONS
sinew::Options taskoptions() { return {.virtual_time = true}; }
#endif

int taskmain(int argc, char** argv) {
  const std::map<std::string_view, void (*)()> bodies{
      {"nothing", [] {}},
      {"outlived", [] { sinew::go([] { sinew::sleep_for(1ms), say("last"); }); }},
      {"daemon", [] { sinew::go({.daemon = true}, wait_and_unwind); }},
      {"throw", [] { sinew::go(wait_and_unwind), fail(); }},
      {"throw-int", [] { throw 7; }},
      {"unjoined", [] { sinew::spawn({.name = "worker"}, fail); }},
      {"joined", [] { sinew::test::error_of([] { sinew::spawn(fail).join(); }); }},
      {"cancelled", [] { sinew::spawn([] { return hang(), 1; }).cancel(); }},
      {"unthrown", fail_in_a_child_while_unwinding},
      {"detached", [] { sinew::go({.name = "worker"}, fail); }},
      {"event", fail_in_an_event},
      {"mutex", [] { sinew::go({.name = "worker"}, end_with_a_mutex); }},
      {"exit", [] { std::exit(9); }},  // NOLINT(concurrency-mt-unsafe)
      {"wait", [] { sinew::go(wait_and_unwind), say("ready"), hang(); }},
      {"wait-twice", unwind_for_ever},
      {"stubborn-reader", [] { start_stubborn(read_console); }},
      {"stubborn-helper", [] { start_stubborn([] { sinew::blocking(read_console); }); }},
      {"stubborn-waiter", [] { start_stubborn(hang); }},
      {"stubborn-user", [] { start_stubborn(use_a_static_for_ever); }},
      {"stubborn-holder", [] { start_stubborn(hold_what_a_destructor_needs); }},
      {"stubborn-worker", [] { start_stubborn(hang, false); }},
      {"slow-worker", [] { sinew::go(unwind_slowly), fail(); }},
      {"year", [] { sinew::sleep_for(24h * 365), say("a year on"); }},
  };
  bodies.at(argv[1])();
  return argc > 2 ? std::stoi(argv[2]) : 0;
}
