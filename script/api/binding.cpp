#include "api/binding.hpp"

namespace sinew::js::detail {
namespace {

/// The signals that have a source, by object and member. All threads get the same one.
using Signals = std::map<std::pair<void*, const Member*>, std::shared_ptr<script::Signal>>;

/// From `(function)`, `(object, function)` or `(object, "name")`.
Receiver receiver_of(const Call& call, const std::string& caller) {
  Engine& engine = call.engine;
  if (call.arguments.empty()) throw std::invalid_argument(caller + ": no arguments were given");
  Receiver receiver{engine.global(), engine.borrow(call.arguments[0])};
  if (call.arguments.size() > 1) {
    const Value second = engine.borrow(call.arguments[1]);
    if (JS_IsObject(call.arguments[0])) receiver.self = receiver.function;
    receiver.function =
        second.is_function() ? second : receiver.self.get(second.to_string().c_str());
  }
  if (!receiver.function.is_function()) engine.throw_type_error(caller + ": this is no function");
  return receiver;
}

}  // namespace

void Arguments::refuse() const {
  call_.engine.throw_syntax_error("too few arguments in call to " +
                                  std::string(call_.host.member->name) + "()");
}

Value use_signal(const Call& call, const std::shared_ptr<script::Signal>& signal) {
  const std::string name = call.host.member->name;
  if (call.host.part == Host::Part::itself) {
    signal->emit(to_data(call.engine, call.arguments));
    call.session.run_handlers();
  } else if (call.host.part == Host::Part::connect) {
    call.session.connections().add(signal, receiver_of(call, name + ".connect"));
  } else if (!call.session.connections().remove(signal, receiver_of(call, name + ".disconnect"))) {
    throw std::invalid_argument(name + ".disconnect: this thread has no such connection");
  }
  return call.engine.undefined();
}

Value use_signal(const Call& call, void (*source)(void* object, script::Signal& signal)) {
  const Host& host = call.host;
  auto& signal = call.session.shared().state<Signals>()[{host.object, host.member}];
  if (!signal) {
    signal = std::make_shared<script::Signal>(
        [source, host](script::Signal& self) { source(host.object, self); });
  }
  return use_signal(call, signal);
}

}  // namespace sinew::js::detail
