#include "robot_shell.hpp"

#include <limits>
#include <sinew/js/javascript.hpp>

namespace js = sinew::js;
namespace script = sinew::script;

RobotShell::RobotShell(sinew::Scheduler& scheduler, sinew::hal::Robot& robot, QObject* parent)
    : QObject(parent), runner_(scheduler, robot, {.observers = {observer()}}) {}

RobotShell::~RobotShell() {
  // The runner's destructor waits for its observer, which must not wait for this thread.
  room_.release(std::numeric_limits<int>::max() / 2);
}

void RobotShell::run(const QString& name, const QString& text) {
  // The text is decoded as part of the program, so that a fault in it arrives as ended() too.
  const auto program = [file = name.toStdString(), bytes = text.toStdString()](
                           script::Thread& main) { js::main_thread({file, bytes})(main); };
  runner_.run(program, name.toStdString());
}

void RobotShell::abort() { runner_.request_stop(); }

script::Observer RobotShell::observer() {
  script::Observer events;
  events.started = [this](const script::Script& script) {
    post([this, name = QString::fromStdString(script.name)] { emit started(name); });
  };
  events.output = [this](const script::Script&, std::string_view bytes) {
    post([this, text = QString::fromStdString(std::string(bytes))] { emit printed(text); });
  };
  events.ended = [this](const script::Script& script, const script::Outcome& outcome) {
    post([this, name = QString::fromStdString(script.name),
          error = QString::fromStdString(outcome.message.empty() ? "" : outcome.report())] {
      emit ended(name, error);
    });
  };
  return events;
}

/// Called on the observers' thread, which may block.
void RobotShell::post(std::function<void()> call) {
  room_.acquire();
  const auto deliver = [this, queued = std::move(call)] {
    room_.release();
    queued();
  };
  QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
}
