// One JavaScript thread. An Interpreter owns the thread's parts, and connects them:
//
// | Part          | Its job                                                    |
// |---------------|------------------------------------------------------------|
// | Engine        | runs the code                                              |
// | HostObjects   | stands for the objects of the binding tables in the engine |
// | EventLoop     | runs signal handlers and promise jobs                      |
// | ErrorReporter | turns exceptions into reports with lines and calls         |
//
// A HostCall serves each call of a binding, and a TopLevel runs the program's file.
#pragma once

#include "js/thread/error_reporter.hpp"
#include "js/thread/event_loop.hpp"
#include "js/thread/loaded_program.hpp"

namespace sinew::js {

class DefinitionPass;
class TopLevel;

/// It is stored as its thread's attachment, so it lives for as long as handlers or direct commands
/// can run.
class Interpreter final : public api::Caller {
 public:
  /// Creates the interpreter of `thread`, with all the globals that programs see.
  static Interpreter& open(script::Thread& thread, std::shared_ptr<LoadedProgram> program);

  Interpreter(script::Thread& thread, std::shared_ptr<LoadedProgram> loaded);
  ~Interpreter() { engine.abandon(); }

  [[nodiscard]] LoadedProgram& program() const noexcept {
    return static_cast<LoadedProgram&>(Caller::program());
  }
  /// Null unless the thread is in its definition pass.
  [[nodiscard]] DefinitionPass* definition_pass() const noexcept;
  /// Lets the other threads run. See api::TimeSlicer.
  void take_turn();

  void define(std::string_view name, Value value) {
    engine.global().define(name, std::move(value), Value::kHidden);
  }
  void define(std::string_view name, const api::Object& object) override {
    define(name, hosts.wrap(object));
  }
  void wait(Duration length) override { events.wait(length); }
  [[nodiscard]] bool in_definition_pass() const noexcept override;
  [[nodiscard]] bool misses_input() const noexcept override;

  /// Null unless the thread is running a file.
  TopLevel* top_level = nullptr;
  Engine engine;
  HostObjects hosts;
  ErrorReporter errors{*this};
  EventLoop events{*this};
  /// The language's own Function.prototype.toString, whose text includes the instrumentation.
  const Value function_to_string;

 private:
  void on_interrupt();
};

}  // namespace sinew::js
