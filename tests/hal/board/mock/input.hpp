// An evdev node.
#pragma once

#include <linux/input.h>

#include <mutex>

#include "mock/testbed.hpp"

namespace sinew::test {

/// It has every key, and the axes ABS_X, ABS_DISTANCE and ABS_MISC. Any thread may call any
/// function. Unlike a real node, it keeps the events sent while nobody has it open.
class MockInput {
 public:
  struct Event {
    std::uint16_t type;
    std::uint16_t code;
    int value;
  };

  MockInput(Testbed& bed, const std::string& path);

  /// Sends them with the EV_SYN that ends a packet.
  void send_packet(std::initializer_list<Event> events);
  void press(std::uint16_t key) { send_packet({{EV_KEY, key, 1}}); }
  void release(std::uint16_t key) { send_packet({{EV_KEY, key, 0}}); }
  /// Changes what the ioctls report, without an event.
  void set_state(Event event);
  void send_bytes(std::string_view bytes) { send(pipe_, bytes); }

  /// Every call fails with ENODEV until plug_in().
  void unplug();
  void plug_in();

  /// Whether this process has it open.
  [[nodiscard]] bool is_open() const { return bed_.times_open(path_) > 1; }
  /// Waits until some process has opened it and asked for its state.
  void await_opened();

 private:
  void serve(Request& request);

  const Testbed& bed_;
  const std::string path_;
  hal::DeviceFile pipe_;
  std::mutex mutex_;
  std::map<std::pair<unsigned, unsigned>, int> state_;
  bool unplugged_ = false;
  bool opened_ = false;
  Attachment attachment_;
};

}  // namespace sinew::test
