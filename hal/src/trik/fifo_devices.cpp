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
  BoardFifo(std::string port, const std::string& path, Scheduler& readers)
      : FifoSensor(std::move(port)),
        pump_(readers, {.read = [this, path] { follow(path); },
                        .failed = [this](std::string_view cause) { fail(cause); }}) {
    pump_.start();
  }

 private:
  void follow(const std::string& path) {
    FifoText text(path);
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

  Pump pump_;
};

/// While its service does not run there is no FIFO, which is no fault: no gamepad is connected.
class BoardGamepad final : public Gamepad {
 public:
  BoardGamepad(const std::string& path, Scheduler& readers)
      : pump_(readers, {.read = [this, path] { follow(path); },
                        .failed =
                            [this](std::string_view /*cause*/) {
                              report({.kind = GamepadEvent::Kind::disconnected});
                            }}) {
    pump_.start();
  }

 private:
  void follow(const std::string& path) {
    FifoText text(path);
    for (;;) {
      for (const std::string& line : text.read_lines()) {
        if (std::optional<GamepadEvent> event = parse_gamepad_line(line)) report(std::move(*event));
      }
    }
  }

  Pump pump_;
};

}  // namespace

Maker plan_fifo(const Settings& settings) {
  return [port = settings.port(), path = settings.text("file")](Parts& parts) {
    return std::make_unique<BoardFifo>(port, path, parts.readers);
  };
}

Maker plan_gamepad(const Settings& settings) {
  return [path = settings.text("file")](Parts& parts) {
    return std::make_unique<BoardGamepad>(path, parts.readers);
  };
}

}  // namespace sinew::hal::trik
