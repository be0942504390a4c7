// The table of `script`, and its members for time, timers and the program's end.
#include <algorithm>
#include <sinew/hal/random_port.hpp>

#include "api/brick/devices.hpp"
#include "api/objects.hpp"

namespace sinew::api {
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

// A definition pass may set up a timer of its own, but must not restart a running one that it has
// inherited from its starter.
void set_interval(Caller& caller, Timer& timer, int length) {
  if (!caller.in_definition_pass() || !is_active(timer)) timer.set_interval(milliseconds(length));
}

int remaining_time(const Timer& timer) {
  return in_milliseconds(timer.remaining().value_or(milliseconds(-1)));
}

constexpr auto kTimer = table<Timer>(                                      //
    bind<start_timer>("start", InDefinitionPass::skipped),                 //
    bind<&Timer::stop>("stop", InDefinitionPass::skipped),                 //
    signal<&Timer::timeout>("timeout"),                                    //
    property<interval, set_interval>("interval"),                          //
    property<&Timer::single_shot, &Timer::set_single_shot>("singleShot"),  //
    property<is_active>("active"),                                         //
    property<remaining_time>("remainingTime"));

Object make_timer(Caller& caller, int length) {
  const std::shared_ptr<Timer> timer = caller.thread().timer(milliseconds(length));
  if (!caller.in_definition_pass()) timer->start();
  return wrap(kTimer, timer);
}

/// The gyroscope's stamps count in units of 256 µs, and wrap.
int time_interval(int later_stamp, int earlier_stamp) {
  return static_cast<int>(
      (static_cast<unsigned>(later_stamp) - static_cast<unsigned>(earlier_stamp)) * 256);
}

int random_between(Caller& caller, int first, int second) {
  const auto [low, high] = std::minmax<std::int64_t>({first, second});
  const std::uint64_t offset =
      caller.program().random() % static_cast<std::uint64_t>(high - low + 1);
  const auto number = static_cast<int>(low + static_cast<std::int64_t>(offset));
  auto* const port = caller.thread().robot().find<hal::RandomPort>();
  if (port == nullptr) return number;
  // A definition pass only repeats a call that the program has made, and so must not count.
  return caller.in_definition_pass() ? port->state().fixed.value_or(number) : port->draw(number);
}

double clock_time(Caller& caller) { return caller.program().time(); }

/// script.sendMessage() is how old programs show text on the PC.
void show_on_pc(Caller& caller, const std::string& text) { caller.print(text + '\n'); }

constexpr auto kScript = table(                                  //
    bind<wait_for>("wait", InDefinitionPass::skipped),           //
    bind<clock_time>("time"),                                    //
    bind<time_interval>("timeInterval"),                         //
    bind<make_timer>("timer"),                                   //
    bind<repeat>("repeat", InDefinitionPass::skipped),           //
    bind<random_between>("random"),                              //
    bind<enter_event_mode>("run", InDefinitionPass::skipped),    //
    bind<quit>("quit", InDefinitionPass::skipped),               //
    bind<show_on_pc>("sendMessage", InDefinitionPass::skipped),  //
    bind<read_all>("readAll"),                                   //
    bind<write_text>("writeToFile", InDefinitionPass::skipped),  //
    bind<write_data>("writeData", InDefinitionPass::skipped),    //
    bind<remove_file>("removeFile", InDefinitionPass::skipped),  //
    bind<run_shell>("system", InDefinitionPass::skipped),        //
    bind<get_photo>("getPhoto"));

}  // namespace

void wait_for(Caller& caller, int length) { caller.wait(milliseconds(std::max(length, 0))); }

void repeat(Call& call, int length) {
  const std::shared_ptr<Timer> timer = call.caller.thread().timer(milliseconds(length));
  timer->start();
  call.connect_function(timer->timeout());
}

void enter_event_mode(Caller& caller) { caller.thread().enter_event_mode(); }
void quit(Caller& caller) { caller.thread().quit(); }

Members script_members() { return kScript.members; }

}  // namespace sinew::api
