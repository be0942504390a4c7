// Reads key presses from the terminal, and reports them to the simulated robot.
#include "cli/terminal_keys.hpp"

#include <unistd.h>

#include <sinew/descriptor.hpp>

namespace sinew::cli {
namespace {

using hal::Key;

/// A terminal reports no key releases, so a key counts as held for this long. That is longer than
/// the polling period of Studio's programs, and than the gaps in a held key's auto-repeat.
constexpr Duration kKeyHold = std::chrono::milliseconds(150);

/// Takes one key's bytes. A terminal sends those of an escape sequence together.
std::optional<Key> take_key(std::string_view& typed) {
  const bool is_sequence = typed.starts_with("\x1b[") || typed.starts_with("\x1bO");
  std::size_t last = is_sequence ? typed.find_first_not_of("0123456789;", 2) : 0;
  last = std::min(last, typed.size() - 1);
  const char letter = typed[last];
  typed.remove_prefix(last + 1);
  if (is_sequence) {
    constexpr std::array kArrows{Key::up, Key::down, Key::right, Key::left};
    if (letter < 'A' || letter > 'D') return std::nullopt;
    return kArrows.at(static_cast<std::size_t>(letter - 'A'));
  }
  if (letter == '\n' || letter == '\r') return Key::enter;
  if (letter == '\x1b') return Key::escape;
  if (letter == 'p') return Key::power;
  return std::nullopt;
}

void relay_keys(hal::Keys& keys) {
  const Descriptor terminal = Descriptor::share(STDIN_FILENO);
  std::array<char, 256> buffer{};
  std::optional<Key> held;
  const auto hold = [&](std::optional<Key> key) {
    if (held && held != key) keys.report(*held, false);
    if (key) keys.report(*key, true);
    held = key;
  };
  while (true) {
    const std::optional<std::size_t> count =
        with_timeout(held ? kKeyHold : Duration::max(), [&] { return terminal.read(buffer); });
    if (count.value_or(0) == 0) hold({});
    if (count == 0) return;
    for (std::string_view typed(buffer.data(), count.value_or(0)); !typed.empty();) {
      hold(take_key(typed));
    }
  }
}

}  // namespace

bool TerminalKeys::available() noexcept {
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);  // none unless it is the controlling terminal
  return isatty(STDIN_FILENO) != 0 && (foreground == -1 || foreground == getpgrp());
}

TerminalKeys::TerminalKeys(Scheduler& scheduler, hal::Keys& keys)
    : reader_(scheduler, {.name = "terminal keys"}, [&keys] {
        try {
          relay_keys(keys);
        } catch (const std::system_error& error) {
          keys.fail(error.what());
        }
      }) {
  tcgetattr(STDIN_FILENO, &before_);
  termios settings = before_;
  settings.c_lflag &= ~tcflag_t{ICANON | ECHO};
  settings.c_cc[VMIN] = 1;
  settings.c_cc[VTIME] = 0;
  tcsetattr(STDIN_FILENO, TCSANOW, &settings);
}

TerminalKeys::~TerminalKeys() { tcsetattr(STDIN_FILENO, TCSANOW, &before_); }

}  // namespace sinew::cli
