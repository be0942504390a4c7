// Serves the calls from JavaScript to the bindings, and converts their arguments and results.
#include "js/thread/host_call.hpp"

#include <sinew/cancel.hpp>

#include "js/engine/convert.hpp"

#include "js/thread/top_level.hpp"

namespace sinew::js {
namespace {

using namespace std::chrono_literals;

/// A call that takes less virtual time than this has only yielded, and has not waited.
constexpr Duration kMinWait = 100us;
/// What a call costs in virtual time: of any binding, and of a device's. These are about a
/// desktop's real times for Math.random() and for drawing on the display.
constexpr Duration kCallCost = 250ns;
constexpr Duration kDeviceCallCost = 10us;
/// The cost of a call that throws. Unwinding is about as slow as a print.
constexpr Duration kFailureCost = 25us;
/// Strings up to this size are sent as they are, since the limit on unread messages bounds their
/// memory. Longer ones are sent as a Copy, which counts against the memory quota.
constexpr std::size_t kShortText = 64;

}  // namespace

Value HostCall::dispatch(api::Caller& from, const HostReference& host, JSValue this_value,
                         std::span<JSValue> given) {
  HostCall call(from, host, this_value, given);
  Interpreter& interpreter = call.interpreter();
  interpreter.engine.check_memory();
  if (TopLevel* const top_level = interpreter.top_level) {
    if (DefinitionPass* const pass = top_level->definition_pass()) return call.invoke_in(*pass);
    top_level->note_host_call();
  }
  // The turn comes first, or a loop whose calls all throw would never take one.
  if (from.slicer().is_turn_due()) interpreter.take_turn();
  const bool virtual_time = from.program().settings.virtual_time;
  const TimePoint before = virtual_time ? now() : TimePoint();
  Value result = call.invoke();
  if (virtual_time && now() - before >= kMinWait) {
    from.slicer().note_wait();
    interpreter.engine.note_progress();
  } else if (virtual_time) {
    from.slicer().charge(host.member->port != nullptr ? kDeviceCallCost : kCallCost);
  }
  // Handlers cannot wait for the engine's interrupt: a loop that polls a device reaches one only
  // every few seconds.
  if (interpreter.events.may_interrupt()) interpreter.events.run_handlers();
  return result;
}

Value HostCall::invoke_in(DefinitionPass& pass) {
  if (std::optional<Value> known = pass.intercept(*this)) return std::move(*known);
  Value result = invoke();
  pass.note_result(*this, result);
  return result;
}

Value HostCall::invoke() try {
  // A bus call completes, or fails, even if its thread is killed meanwhile. So cancellation is
  // checked after either outcome.
  try {
    target.member->invoke(*this);
    throw_if_cancelled();
    return std::move(result_);
  } catch (...) {
    caller.slicer().charge(kFailureCost);
    throw_if_cancelled();
    throw;
  }
} catch (const Cancelled&) {
  interpreter().errors.report_activity([this] { return "in " + text(); });
  throw;
} catch (const std::runtime_error& error) {
  if (!engine().abandoned()) {
    interpreter().errors.failed_call = text();
    interpreter().errors.failure = error.what();
  }
  throw;
}

std::string HostCall::text() const {
  const std::string call = call_text(engine(), target.member->name, arguments);
  const auto port = target.member->port;
  return port != nullptr ? call + " on " + std::string(port(target.object)) : call;
}

JSValue HostCall::take_raw() {
  if (next_ < arguments.size()) [[likely]]
    return arguments[next_++];
  engine().throw_error(JS_ThrowSyntaxError,
                       "too few arguments in call to " + std::string(target.member->name) + "()");
}

bool HostCall::skip_absent() {
  if (remaining() > 0 && !JS_IsUndefined(arguments[next_])) return false;
  if (remaining() > 0) ++next_;
  return true;
}

std::string HostCall::take(api::As<std::string> /*type*/) {
  const Value value = take_value();
  return JS_IsNull(value.raw()) || JS_IsUndefined(value.raw()) ? "" : value.to_string();
}

script::Data HostCall::take(api::As<script::Data> /*type*/) {
  return to_data(engine(), arguments.subspan(std::exchange(next_, arguments.size())));
}

// Numbers and short strings are nearly all that programs send, and they need no Copy.
script::Message HostCall::take(api::As<script::Message> /*type*/) {
  const Value value = take_value();
  if (JS_IsNumber(value.raw())) return value.to_number();
  if (JS_IsString(value.raw())) {
    if (std::string text = value.to_string(); text.size() <= kShortText) return text;
  }
  return Copy::of(value, interpreter().program().options.message_depth);
}

void HostCall::give_message(const script::Message& message) {
  if (const auto* number = std::any_cast<double>(&message)) return give(*number);
  if (const auto* text = std::any_cast<std::string>(&message)) return give(*text);
  if (const auto* copy = std::any_cast<Copy>(&message))
    return give(copy->restore(interpreter().hosts));
  // A host function, or a thread that one has started, may send too.
  const auto* const datum = std::any_cast<script::Datum>(&message);
  if (datum == nullptr) throw std::invalid_argument("the host sent a message that is no Datum");
  give_datum(*datum);
}

void HostCall::give_datum(const script::Datum& datum) { give(to_value(engine(), datum)); }

void HostCall::give_lines(std::string_view text) {
  give(engine().make_array());
  for (std::uint32_t count = 0; !text.empty(); ++count) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    result_.define(count, engine().make(text.substr(0, length)));
    text.remove_prefix(length);
  }
}

Receiver HostCall::take_receiver(const std::string& action) {
  if (arguments.empty()) throw std::invalid_argument(action + ": no arguments were given");
  Receiver receiver{engine().global(), take_value()};
  if (remaining() > 0) {
    const Value second = take_value();
    if (JS_IsObject(arguments[0])) receiver.self = receiver.function;
    receiver.function =
        second.is_function() ? second : receiver.self.get(second.to_string().c_str());
  }
  if (!receiver.function.is_function())
    engine().throw_error(JS_ThrowTypeError, action + ": this is no function");
  return receiver;
}

void HostCall::give(const api::SharedSignal& signal) {
  const std::string name = target.member->name;
  const HostReference::Part part = static_cast<const HostReference&>(target).part;
  EventLoop& events = interpreter().events;
  if (part == HostReference::Part::itself) {
    signal->emit(to_data(engine(), arguments));
    events.run_handlers();
  } else if (part == HostReference::Part::connect) {
    events.connections.add(signal, take_receiver(name + ".connect"));
  } else if (!events.connections.remove(signal, take_receiver(name + ".disconnect"))) {
    throw std::invalid_argument(name + ".disconnect: this thread has no such connection");
  }
}

void HostCall::connect_function(const api::SharedSignal& signal) {
  const Value function = take_value();
  if (!function.is_function()) {
    engine().throw_error(JS_ThrowTypeError,
                         target.member->name + std::string(": this is no function"));
  }
  interpreter().events.connections.add(signal, {engine().global(), function});
}

void HostCall::start_thread(const std::string& name) {
  const Value function = take_value();
  interpreter().top_level->start_thread(name, function, arguments.subspan(next_));
}

}  // namespace sinew::js
