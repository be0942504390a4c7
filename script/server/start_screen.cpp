// Decides when the start page is on the display, gathers what it says, and obeys the keys.
#include "server/start_screen.hpp"

#include <ifaddrs.h>
#include <netinet/in.h>

#include <sinew/hal/net/allow_list.hpp>
#include <sinew/select.hpp>

namespace sinew::serve {
namespace {

/// Nothing announces a change of the battery, of the address, or of files that arrive by SSH.
constexpr Duration kRefreshPeriod = std::chrono::seconds(3);
/// Nor does anything announce the end of a reset, which takes a few milliseconds.
constexpr Duration kResetPollPeriod = std::chrono::milliseconds(20);
/// From an update to the call of `on_idle_`. It is long enough for most redrawing, and for the next
/// key of someone who is scrolling.
constexpr Duration kIdleAfter = std::chrono::milliseconds(500);
/// A working battery answers far sooner, and one that does not must not hold up the keys.
constexpr Duration kBatteryTimeout = std::chrono::milliseconds(200);

/// The addresses at which other machines can reach a server that listens on `listening`.
std::vector<std::string> addresses_of(const Address& listening) {
  if (listening.host() != "0.0.0.0" && listening.host() != "::") return {listening.host()};
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list(first, freeifaddrs);
  std::vector<std::string> hosts;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET) continue;
    const Address address(entry->ifa_addr, sizeof(sockaddr_in));
    if (!hal::net::is_loopback(address)) hosts.push_back(address.host());
  }
  return hosts;
}

std::optional<double> volts_of(hal::Robot& robot) try {
  return with_timeout(kBatteryTimeout, [&] { return robot.battery().volts(); });
} catch (const hal::DeviceError&) {
  return std::nullopt;
}

}  // namespace

StartScreen::StartScreen(hal::net::NetworkContext& context, hal::Robot& robot,
                         const ScriptFolder& folder, std::function<void()> on_idle)
    : context_(context),
      robot_(robot),
      display_(robot.display()),
      folder_(folder),
      on_idle_(std::move(on_idle)),
      keys_(robot.keys().events().subscribe(hal::Interest::passive)) {}

// All the key events that have come are obeyed before the next update. So a key acts on the page
// that the user saw, and a press that ends a program does not act on the start page at all.
void StartScreen::serve(const script::Runner& runner,
                        const std::function<void(const std::string&)>& start) {
  while (true) {
    StartPage page = runner.state() == script::State::ready ? read_page() : page_;
    std::optional<hal::KeyEvent> event = keys_.try_receive();
    if (!event) {
      page_ = std::move(page);
      const TimePoint deadline = now() + update(runner);
      const TimePoint idle_at = now() + kIdleAfter;
      if (!on_idle_ || deadline <= idle_at) {
        await_change(deadline, event);
      } else if (!await_change(idle_at, event)) {
        if (runner.state() == script::State::ready) on_idle_();
        await_change(deadline, event);
      }
    }
    for (; event; event = keys_.try_receive()) {
      if (const std::optional<std::string> name = obey(*event)) start(*name);
    }
  }
}

bool StartScreen::await_change(TimePoint deadline, std::optional<hal::KeyEvent>& event) {
  bool timed_out = false;
  const auto time_out = [&] { timed_out = true; };
  try {
    select(on(keys_.receiving(), [&](hal::KeyEvent next) { event = next; }),
           on(changed_.receiving(), [] {}), on(at(deadline), time_out));
  } catch (const hal::DeviceError&) {  // a failed keypad throws at every wait
    select(on(changed_.receiving(), [] {}), on(at(deadline), time_out));
  }
  return !timed_out;
}

std::unique_lock<std::mutex> StartScreen::give_way() {
  std::unique_lock lock(mutex_);
  if (std::exchange(showing_, Showing::program) == Showing::start_page) {
    display_.stop();
    display_.restore();
  }
  return lock;
}

// A program starts when Enter is released. Many begin by waiting for Enter, and would take a key
// that is still down, and repeating, for their signal to drive off.
std::optional<std::string> StartScreen::obey(hal::KeyEvent event) {
  const std::lock_guard lock(mutex_);
  const bool is_on_page = showing_ == Showing::start_page;
  if (event.key == hal::Key::enter && std::exchange(enter_is_down_, event.pressed && is_on_page) &&
      !event.pressed) {
    return is_on_page ? page_.chosen() : std::nullopt;
  }
  if (!event.pressed) return std::nullopt;
  if (showing_ == Showing::error) showing_ = Showing::start_page;
  if (is_on_page && (event.key == hal::Key::up || event.key == hal::Key::down)) {
    page_.move_choice(event.key == hal::Key::up ? -1 : 1);
    // A simulated robot's screen is not on view.
    if (const std::optional<std::string> name = page_.chosen())
      context_.log("Enter starts " + *name);
  }
  return std::nullopt;
}

StartPage StartScreen::read_page() const {
  StartPage page = page_;
  page.volts = volts_of(robot_);
  const auto* const mailbox = robot_.find<hal::Mailbox>();
  page.hull = mailbox != nullptr ? std::optional(mailbox->hull()) : std::nullopt;
  page.addresses = addresses_of(context_.address);
  page.set_programs(folder_.programs());
  return page;
}

Duration StartScreen::update(const script::Runner& runner) {
  const std::lock_guard lock(mutex_);
  const script::State state = runner.state();
  if (state == script::State::resetting) return kResetPollPeriod;
  if (state != script::State::ready) return kRefreshPeriod;
  // All that can be on the display after a program is its error, which the runner has put there.
  showing_ =
      showing_ != Showing::start_page && display_.visible() ? Showing::error : Showing::start_page;
  if (showing_ == Showing::start_page) page_.show_on(display_);
  return kRefreshPeriod;
}

}  // namespace sinew::serve
