// `Threading`.
#include "api/binding.hpp"
#include "js/builtins/builtins.hpp"
#include "js/thread/top_level.hpp"

namespace sinew::js {
namespace {

using std::chrono::milliseconds;

/// The limit on unread messages bounds the memory of strings up to this size. Longer ones are
/// counted, as a Copy.
constexpr std::size_t kShortText = 64;

// Numbers and short strings are nearly all that programs send, and need no Copy.
script::Message to_message(Session& session, const Value& value) {
  if (JS_IsNumber(value.raw())) return value.to_number();
  if (JS_IsString(value.raw())) {
    if (std::string text = value.to_string(); text.size() <= kShortText) return text;
  }
  return Copy::of(value, session.shared().options.message_depth);
}

Value from_message(Session& session, const script::Message& message) {
  if (const auto* number = std::any_cast<double>(&message)) return session.engine().make(*number);
  if (const auto* text = std::any_cast<std::string>(&message)) return session.engine().make(*text);
  if (const auto* copy = std::any_cast<Copy>(&message)) return copy->restore(session.hosts());
  // A host function, or a thread that one has started, may send too.
  const auto* const datum = std::any_cast<script::Datum>(&message);
  if (datum == nullptr) throw std::invalid_argument("the host sent a message that is no Datum");
  return to_value(session.engine(), *datum);
}

/// An expression by which another engine can find its own version of the function.
std::string expression_for(const Value& function) {
  Engine& engine = function.engine();
  // Its own name is the only way to a `const`.
  std::string own_name = function.get("name").to_string();
  if (const auto found = engine.try_evaluate(own_name); found && found->same_as(function)) {
    return own_name;
  }
  const Value global = engine.global();
  const Keys keys(global, 0);
  for (const JSPropertyEnum& key : keys.all()) {
    if (global.get(key.atom).same_as(function)) return keys.name(key.atom).to_string();
  }
  engine.throw_type_error(
      "startThread needs a global function, as each thread makes its own from the file");
}

void start_thread(Session& session, const std::string& name, const Value& function,
                  const Rest& arguments) {
  std::string expression;
  if (!session.defining()) {
    expression = function.is_function() ? expression_for(function) : function.to_string();
  }
  session.top_level->start_thread(name, std::move(expression), arguments);
}

bool join_thread(Session& session, const std::string& name, std::optional<int> timeout) {
  if (session.defining()) return true;
  if (timeout) return session.thread().join(name, milliseconds(*timeout));
  session.thread().join(name);
  return true;
}

void kill_thread(Session& session, const std::string& name) { session.thread().kill(name); }

void send_message(Session& session, const std::string& name, const Value& value) {
  session.thread().send(name, to_message(session, value));
}

std::optional<script::Message> receive(Session& session, bool wait, std::optional<int> timeout) {
  if (wait ? session.misses_input() : session.defining()) return std::nullopt;
  if (!wait) return session.thread().try_receive();
  if (timeout) return session.thread().receive(milliseconds(*timeout));
  return session.thread().receive();
}

Value receive_message(Session& session, std::optional<bool> wait, std::optional<int> timeout) {
  const std::optional<script::Message> message = receive(session, wait.value_or(true), timeout);
  return message ? from_message(session, *message) : session.engine().make(std::string());
}

constexpr auto kThreading = table(                       //
    bind<start_thread>("startThread"),                   //
    bind<join_thread>("joinThread"),                     //
    bind<kill_thread>("killThread", InPass::skipped),    //
    bind<send_message>("sendMessage", InPass::skipped),  //
    bind<receive_message>("receiveMessage"));

}  // namespace

void install_threading(Session& session) { session.define("Threading", wrap(session, kThreading)); }

}  // namespace sinew::js
