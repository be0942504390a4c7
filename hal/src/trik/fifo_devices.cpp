// The devices that are other programs' FIFOs: the gamepad, and ports of the class `fifo`.
#include <sinew/hal/gamepad.hpp>
#include <sinew/hal/trik.hpp>

#include "trik/device_task.hpp"
#include "trik/factories.hpp"
#include "trik/fifo_reader.hpp"

namespace sinew::hal::trik {
namespace {

class BoardFifo final : public FifoSensor {
 public:
  BoardFifo(std::string port, const std::string& path, BoardResources& board)
      : FifoSensor(std::move(port)),
        reader_(board.readers, {.read = [this, path] { read_forever(path); },
                                .failed = [this](std::string_view cause) { fail(cause); }}) {
    reader_.start();
  }

 private:
  void read_forever(const std::string& path) {
    FifoReader text(path);
    data().recover();
    lines().recover();
    for (;;) {
      const std::string_view bytes = text.read();
      data().publish(std::string(bytes));
      for (std::string& line : text.lines_in(bytes)) lines().publish(std::move(line));
    }
  }

  void fail(std::string_view cause) {
    data().fail(std::make_exception_ptr(error(cause)));
    lines().fail(std::make_exception_ptr(error(cause)));
  }

  StreamReader reader_;
};

/// The FIFO exists only while TRIK's gamepad service runs. Its absence is not a failure, and says
/// nothing about a gamepad that is connected to Sinew's own port.
class BoardGamepad final : public Gamepad {
 public:
  BoardGamepad(const std::string& path, BoardResources& board)
      : reader_(board.readers, {.read = [this, path] { read_forever(path); },
                                .failed = [this](std::string_view /*cause*/) { disconnect(); }}) {
    reader_.start();
  }

 private:
  void read_forever(const std::string& path) {
    FifoReader text(path);
    for (;;) {
      for (const std::string& line : text.read_lines()) {
        has_spoken_ = true;
        if (std::optional<GamepadEvent> event = parse_gamepad_line(line)) report(std::move(*event));
      }
    }
  }

  void disconnect() {
    if (std::exchange(has_spoken_, false)) report({.kind = GamepadEvent::Kind::disconnected});
  }

  /// Whether a line has come since the FIFO last failed. Only the reader's task uses it.
  bool has_spoken_ = false;
  StreamReader reader_;
};

}  // namespace

DeviceFactory fifo_factory(const Settings& settings) {
  return factory_of<BoardFifo>(settings.port(), settings.text("file"));
}

DeviceFactory gamepad_factory(const Settings& settings) {
  return factory_of<BoardGamepad>(settings.text("file"));
}

}  // namespace sinew::hal::trik
