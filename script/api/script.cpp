// `script`: time, timers and the program's end.
#include <algorithm>

#include "api/binding.hpp"
#include "js/builtins/builtins.hpp"

namespace sinew::js {
namespace {

using script::Timer;
using std::chrono::milliseconds;

int in_milliseconds(Duration length) {
  return static_cast<int>(std::chrono::ceil<milliseconds>(length).count());
}

void start_timer(Timer& timer, std::optional<int> interval) {
  if (interval) timer.set_interval(milliseconds(*interval));
  timer.start();
}

int interval(const Timer& timer) { return in_milliseconds(timer.interval()); }
bool is_active(const Timer& timer) { return timer.remaining().has_value(); }

// A pass may set up a timer of its own, but must not restart one that it has inherited.
void set_interval(Session& session, Timer& timer, int length) {
  if (!session.defining() || !is_active(timer)) timer.set_interval(milliseconds(length));
}

int remaining_time(const Timer& timer) {
  return in_milliseconds(timer.remaining().value_or(milliseconds(-1)));
}

constexpr auto kTimer = table<Timer>(                                      //
    bind<start_timer>("start", InPass::skipped),                           //
    bind<&Timer::stop>("stop", InPass::skipped),                           //
    signal<&Timer::timeout>("timeout"),                                    //
    property<interval, set_interval>("interval"),                          //
    property<&Timer::single_shot, &Timer::set_single_shot>("singleShot"),  //
    property<is_active>("active"),                                         //
    property<remaining_time>("remainingTime"));

Value make_timer(Session& session, int length) {
  const std::shared_ptr<Timer> timer = session.thread().timer(milliseconds(length));
  if (!session.defining()) timer->start();
  return wrap(session, kTimer, timer);
}

/// The gyroscope's stamps count in units of 256 µs, and wrap.
int time_interval(int later_stamp, int earlier_stamp) {
  return static_cast<int>(
      (static_cast<unsigned>(later_stamp) - static_cast<unsigned>(earlier_stamp)) * 256);
}

int random_between(Session& session, int first, int second) {
  const auto [low, high] = std::minmax<std::int64_t>({first, second});
  const std::uint64_t offset =
      session.shared().random() % static_cast<std::uint64_t>(high - low + 1);
  return static_cast<int>(low + static_cast<std::int64_t>(offset));
}

/// How old programs show text on the PC.
void show_on_pc(Session& session, const std::string& text) { session.print(text + '\n'); }

constexpr auto kScript = table(                      //
    bind<wait_for>("wait", InPass::skipped),         //
    bind<clock_time>("time"),                        //
    bind<time_interval>("timeInterval"),             //
    bind<make_timer>("timer"),                       //
    bind<repeat>("repeat", InPass::skipped),         //
    bind<random_between>("random"),                  //
    bind<enter_event_mode>("run", InPass::skipped),  //
    bind<quit>("quit", InPass::skipped),             //
    bind<show_on_pc>("sendMessage", InPass::skipped));

}  // namespace

void wait_for(Session& session, int length) { session.wait(milliseconds(std::max(length, 0))); }

void repeat(Session& session, int length, const Value& function) {
  if (!function.is_function()) session.engine().throw_type_error("repeat: this is no function");
  const std::shared_ptr<Timer> timer = session.thread().timer(milliseconds(length));
  timer->start();
  session.connections().add(timer->timeout(), {session.engine().global(), function});
}

double clock_time(Session& session) { return session.shared().time(); }
void enter_event_mode(Session& session) { session.thread().enter_event_mode(); }
void quit(Session& session) { session.thread().quit(); }

void install_script(Session& session) { session.define("script", wrap(session, kScript)); }

}  // namespace sinew::js
