// Key presses, gamepad events and mail for a simulated robot. docs/teaching/simulator.md gives the
// file.
#pragma once

#include <sinew/hal/gamepad.hpp>
#include <sinew/hal/keys.hpp>
#include <sinew/hal/mailbox.hpp>
#include <sinew/hal/text_file.hpp>
#include <variant>
#include <vector>

namespace sinew::hal {

struct TimedInput {
  /// From the making of the simulator.
  Duration time{};
  std::variant<KeyEvent, GamepadEvent, Mail> event;
};

/// Reads a file of up to 4 MiB. Throws InputError.
[[nodiscard]] std::vector<TimedInput> load_input(const std::string& path,
                                                 const Encoding& encoding = {});
/// The same from memory. `file` is the name to use in errors.
[[nodiscard]] std::vector<TimedInput> parse_input(std::string_view text, std::string_view file,
                                                  const Encoding& encoding = {});

}  // namespace sinew::hal
