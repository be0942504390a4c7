// The table of `mailbox`: messages between robots.
#include <sinew/script/mail_network.hpp>

#include "api/brick/devices.hpp"

namespace sinew::api {
namespace {

using hal::Mailbox;
using script::MailNetwork;

/// Enough for a photo as text. A limit is needed because the robot keeps its last thousand
/// messages, outside the program's memory quota.
constexpr std::size_t kMaxMailSize = std::size_t{256} << 10;

/// Gets an event for each stopWaiting() of the program, which ends its threads' waits for mail.
struct MailInterruptions {
  hal::Feed<bool> feed;
};

MailNetwork* network_of(Caller& caller) { return caller.thread().robot().find<MailNetwork>(); }

/// Like network_of(), but warns that `call` reaches nobody if there is no network.
MailNetwork* network_for(Caller& caller, const std::string& call) {
  MailNetwork* const network = network_of(caller);
  if (network == nullptr) {
    const bool allowed = caller.thread().options().sandbox.allow_network;
    caller.warn((allowed ? "there is no network" : "the network is not allowed") +
                (", so mailbox." + call + " reached no other robot"));
  }
  return network;
}

/// `(text)` or `(hull, text)`.
void send_mail(Call& call, Mailbox& mailbox) {
  Caller& caller = call.caller;
  hal::Mail mail{call.remaining() > 1 ? call.take(As<int>()) : -1, call.take(As<std::string>())};
  if (mail.text.size() > kMaxMailSize) {
    throw std::length_error("too long a message to send; the limit is " +
                            std::to_string(kMaxMailSize) + " bytes");
  }
  if (MailNetwork* const network = network_for(caller, "send")) network->send(mail);
  mailbox.send(std::move(mail));
  charge_poll(caller);
}

std::string receive_mail(Caller& caller, Mailbox& mailbox, std::optional<bool> waits) {
  if (waits.value_or(true) ? caller.misses_input() : caller.in_definition_pass()) return {};
  if (!waits.value_or(true)) {
    charge_poll(caller);
    return mailbox.try_receive().value_or(hal::Mail()).text;
  }
  const script::Thread::InState shown(caller.thread(), hal::Timeline::State::awaiting_input,
                                      "mail");
  auto interruptions = caller.program().state<MailInterruptions>().feed.subscribe();
  std::optional<std::string> text;
  while (!text) {
    select(on(mailbox.receiving(), [&](hal::Mail mail) { text = std::move(mail.text); }),
           on(interruptions.receiving(), [&] { text.emplace(); }),
           on(caller.thread().signalled(), [&] { caller.thread().run_handlers(); }));
  }
  return *text;
}

bool has_mail(Caller& caller, Mailbox& mailbox) {
  charge_poll(caller);
  return mailbox.has_mail() || ends_polling_loop(caller);
}

void stop_waiting(Caller& caller) {
  caller.program().state<MailInterruptions>().feed.publish(true);
}

void reset_mailbox(Caller& caller, Mailbox& mailbox) {
  stop_waiting(caller);
  mailbox.restore();
  caller.program().signal(&mailbox, "resetCompleted")->emit();
}

void set_hull(Caller& caller, Mailbox& mailbox, int hull) {
  MailNetwork* const network = network_of(caller);
  network != nullptr ? network->set_hull(hull) : mailbox.set_hull(hull);
}

void connect_mailbox(Caller& caller, const std::string& host, std::optional<int> port) {
  if (port == -1) port.reset();
  if (port && !std::in_range<std::uint16_t>(*port)) {
    throw std::out_of_range(std::to_string(*port) + " is no TCP port");
  }
  if (MailNetwork* const network = network_for(caller, "connect")) {
    network->connect(host, port ? std::optional(static_cast<std::uint16_t>(*port)) : std::nullopt);
  }
}

void join_network(Caller& caller, Mailbox& mailbox, const std::optional<std::string>& host,
                  std::optional<int> port, std::optional<int> hull) {
  if (hull && *hull != -1) set_hull(caller, mailbox, *hull);
  if (host && !host->empty()) connect_mailbox(caller, *host, port);
}

/// Calls a getter of the network. Without a network the result is false or empty.
template <class Result, Result (MailNetwork::*Get)()>
Result ask_network(Caller& caller) {
  MailNetwork* const network = network_of(caller);
  return network != nullptr ? (network->*Get)() : Result();
}

bool mailbox_is_connected(Caller& caller) {
  charge_poll(caller);
  return ask_network<bool, &MailNetwork::connected>(caller) || ends_polling_loop(caller);
}

/// Always true: a robot whose mailbox is switched off has no `mailbox` to ask.
bool is_enabled() { return true; }

script::Data describe_mail(const hal::Mail& mail) { return {mail.hull, mail.text}; }

/// Without a network this signal is never emitted.
SharedSignal connection_status(Call& call) {
  return call.own_signal([network = network_of(call.caller)](script::Signal& signal) {
    while (network == nullptr) wait_any({});
    for (auto changes = network->connections().subscribe();;) signal.emit({changes.receive()});
  });
}

constexpr auto kMailbox = table<Mailbox>(                                   //
    bind<send_mail>("send", InDefinitionPass::skipped),                     //
    bind<receive_mail>("receive"),                                          //
    bind<has_mail>("hasMessages"),                                          //
    bind<&Mailbox::restore>("clearQueue", InDefinitionPass::skipped),       //
    bind<stop_waiting>("stopWaiting", InDefinitionPass::skipped),           //
    bind<reset_mailbox>("reset", InDefinitionPass::skipped),                //
    bind<&Mailbox::hull>("myHullNumber"),                                   //
    bind<set_hull>("setHullNumber", InDefinitionPass::skipped),             //
    bind<connect_mailbox>("connect", InDefinitionPass::skipped),            //
    bind<join_network>("joinNetwork", InDefinitionPass::skipped),           //
    bind<mailbox_is_connected>("isConnected"),                              //
    bind<is_enabled>("isEnabled"),                                          //
    bind<ask_network<bool, &MailNetwork::has_usual_port>>("hasServer"),     //
    bind<ask_network<std::string, &MailNetwork::joined_host>>("serverIp"),  //
    bind<ask_network<std::string, &MailNetwork::own_host>>("myIp"),         //
    bind<do_nothing>("renewIp"),                              // myIp() is always current
    signal<&Mailbox::arrivals, describe_mail>("newMessage"),  //
    signal("resetCompleted"),                                 //
    signal<connection_status>("connectionStatusChanged"));

}  // namespace

Object get_mailbox(Caller& caller) { return find_device(caller, kMailbox); }

}  // namespace sinew::api
