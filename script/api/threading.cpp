// The table of `Threading`: starting, joining and killing threads, and their messages.
#include "api/objects.hpp"

namespace sinew::api {
namespace {

using std::chrono::milliseconds;

bool join_thread(Caller& caller, const std::string& name, std::optional<int> timeout) {
  if (caller.in_definition_pass()) return true;
  if (timeout) return caller.thread().join(name, milliseconds(*timeout));
  caller.thread().join(name);
  return true;
}

void kill_thread(Caller& caller, const std::string& name) { caller.thread().kill(name); }

void send_message(Caller& caller, const std::string& name, script::Message&& message) {
  caller.thread().send(name, std::move(message));
}

std::optional<script::Message> receive(Caller& caller, bool wait, std::optional<int> timeout) {
  if (wait ? caller.misses_input() : caller.in_definition_pass()) return std::nullopt;
  if (!wait) return caller.thread().try_receive();
  if (timeout) return caller.thread().receive(milliseconds(*timeout));
  return caller.thread().receive();
}

/// Without a message it gives empty text, as in TRIK's runtime.
void receive_message(Call& call, std::optional<bool> wait, std::optional<int> timeout) {
  const std::optional<script::Message> message = receive(call.caller, wait.value_or(true), timeout);
  message ? call.give_message(*message) : call.give(std::string_view(""));
}

constexpr auto kThreading = table(                                 //
    bind<&Call::start_thread>("startThread"),                      //
    bind<join_thread>("joinThread"),                               //
    bind<kill_thread>("killThread", InDefinitionPass::skipped),    //
    bind<send_message>("sendMessage", InDefinitionPass::skipped),  //
    bind<receive_message>("receiveMessage"));

}  // namespace

Members threading_members() { return kThreading.members; }

}  // namespace sinew::api
