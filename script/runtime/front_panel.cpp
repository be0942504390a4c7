// Watches the Power key, and draws errors on the controller's screen.
#include "runtime/front_panel.hpp"

#include <sinew/cancel.hpp>

namespace sinew::script {
namespace {

/// A keypad that has failed throws at every wait, until it works again. This delay keeps the
/// watcher from spinning meanwhile.
constexpr Duration kRetryDelay = std::chrono::milliseconds(100);

/// The smallest text that can be read on the controller, and how many characters then fit on a
/// line.
constexpr int kTextSize = 14;
constexpr int kColumns = 28;
constexpr int kMargin = 4;
constexpr hal::Color kRed{200, 0, 0};

/// Removes one screen line of UTF-8 from the front of `text`, and returns it.
std::string_view take_line(std::string_view& text) {
  std::size_t end = 0;
  for (int columns = 0; end < text.size() && text[end] != '\n'; ++end) {
    const bool begins_character = (static_cast<unsigned char>(text[end]) & 0xC0) != 0x80;
    if (begins_character && ++columns > kColumns) break;
  }
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

}  // namespace

void await_power_key(hal::Feed<hal::KeyEvent>::Reader events,
                     const std::function<void()>& pressed) {
  while (true) {
    try {
      const hal::KeyEvent event = events.receive();
      if (event.pressed && event.key == hal::Key::power) pressed();
    } catch (const hal::DeviceError&) {
      sleep_for(kRetryDelay);
    }
  }
}

void FrontPanel::prepare() noexcept {
  if (auto* const keys = robot_.find<hal::Keys>()) keys->restore();
  if (hal::Display* const display = std::exchange(showing_, nullptr)) {
    display->stop();
    display->restore();
  }
}

void FrontPanel::show(const Outcome& outcome) {
  if (outcome.ending != Ending::failed && outcome.ending != Ending::deadlocked) return;
  showing_ = robot_.find<hal::Display>();
  if (showing_ == nullptr) return;
  const std::string report = outcome.report();
  std::string_view rest = report;
  showing_->set_pen_color(kRed);
  for (int y = kMargin; !rest.empty() && y + kTextSize <= hal::Display::kHeight;
       y += kTextSize + 2) {
    showing_->add_label(take_line(rest), kMargin, y, kTextSize);
  }
  try {
    const Shield shield;
    showing_->redraw();
  } catch (const hal::DeviceError&) {  // NOLINT(bugprone-empty-catch): the observers hear it anyway
  }
}

}  // namespace sinew::script
