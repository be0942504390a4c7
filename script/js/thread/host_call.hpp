// One call from JavaScript to a binding: JavaScript's converter for the tables of api/.
//
// | C++ type         | From a JavaScript argument                                       |
// |------------------|------------------------------------------------------------------|
// | int              | by ToInt32, so what is no number gives 0                         |
// | bool             | its truthiness                                                   |
// | std::string      | by ToString, except that null and undefined give ""              |
// | std::vector<int> | an array's elements by ToInt32; empty for any other value        |
// | std::optional<T> | nothing if the argument is missing or undefined                  |
//
// Too few arguments are a SyntaxError, as in TRIK's runtime.
#pragma once

#include "js/thread/interpreter.hpp"

namespace sinew::js {

class HostCall final : public api::Call {
 public:
  /// Serves a call, as HostObjects::Dispatch. It also charges for the call in virtual time, and
  /// afterwards runs the handlers that are due.
  static Value dispatch(api::Caller& from, const HostReference& host, JSValue this_value,
                        std::span<JSValue> given);

  [[nodiscard]] Interpreter& interpreter() const { return static_cast<Interpreter&>(caller); }
  [[nodiscard]] Engine& engine() const noexcept { return interpreter().engine; }
  /// Takes the next argument as it is.
  Value take_value() { return engine().borrow(take_raw()); }

  [[nodiscard]] std::size_t remaining() const noexcept override { return arguments.size() - next_; }
  bool skip_absent() override;
  int take(api::As<int> /*type*/) override { return take_value().to_int(); }
  bool take(api::As<bool> /*type*/) override {
    return JS_ToBool(engine().context(), take_raw()) > 0;
  }
  std::string take(api::As<std::string> /*type*/) override;
  std::vector<int> take(api::As<std::vector<int>> /*type*/) override {
    return take_value().to_ints();
  }
  script::Message take(api::As<script::Message> /*type*/) override;
  script::Data take(api::As<script::Data> /*type*/) override;

  void give(Value value) { result_ = std::move(value); }
  void give(bool flag) override { give(engine().make(flag)); }
  void give(int number) override { give(engine().make(number)); }
  void give(double number) override { give(engine().make(number)); }
  void give(std::string_view text) override { give(engine().make(text)); }
  void give(std::span<const int> numbers) override { give(engine().make(numbers)); }
  void give(std::span<const std::string> texts) override { give(engine().make(texts)); }
  void give(const api::Object& object) override { give(interpreter().hosts.wrap(object)); }
  void give_datum(const script::Datum& datum) override;
  void give_message(const script::Message& message) override;
  void give_lines(std::string_view text) override;
  void give(const api::SharedSignal& signal) override;

  void connect_function(const api::SharedSignal& signal) override;
  void start_thread(const std::string& name) override;

  /// JavaScript's `this`, and all the arguments, including those that have been taken.
  const JSValue self;
  const std::span<const JSValue> arguments;

 private:
  HostCall(api::Caller& from, const HostReference& host, JSValue this_value,
           std::span<JSValue> given)
      : Call(from, host), self(this_value), arguments(given), result_(engine().undefined()) {}

  Value invoke();
  Value invoke_in(DefinitionPass& pass);
  /// Such as `setPower("50") on M3`, with the arguments as the program gave them.
  [[nodiscard]] std::string text() const;
  JSValue take_raw();
  /// Takes `(function)`, `(object, function)` or `(object, "name")`. `action` is for errors.
  Receiver take_receiver(const std::string& action);

  std::size_t next_ = 0;  // the index of the next argument to take
  Value result_;
};

}  // namespace sinew::js
