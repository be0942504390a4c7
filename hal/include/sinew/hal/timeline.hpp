// Where a program reports what its threads do, so that a replay can show it.
#pragma once

#include <cstdint>
#include <string_view>

namespace sinew::hal {

/// Each call is made at the time of its event, by a task of the robot's scheduler, and must not
/// wait. Threads go by their names.
class Timeline {
 public:
  enum class State : std::uint8_t {
    running,         // which includes its calls of devices
    sleeping,        // for a time
    receiving,       // waiting for another thread's message
    joining,         // waiting for another thread's end
    awaiting_input,  // a key, or mail from another robot
    listening,       // its function has returned, and its handlers wait for signals
    ended,
  };

  /// `detail` says for how long or for what it waits.
  virtual void set_state(std::string_view thread, State state, std::string_view detail) = 0;
  virtual void add_message(std::string_view from, std::string_view to, std::string_view text) = 0;
  virtual void add_output(std::string_view thread, std::string_view text) = 0;

 protected:
  ~Timeline() = default;
};

}  // namespace sinew::hal
