// `mailbox`: messages between robots.
#include <sinew/script/mail_network.hpp>

#include "api/brick/devices.hpp"

namespace sinew::js {
namespace {

using hal::Mailbox;
using script::MailNetwork;

/// Holds a photo as text. The robot keeps its last thousand messages, outside the program's memory.
constexpr std::size_t kLongestMail = std::size_t{256} << 10;

/// A program's state: has an event for each stopWaiting().
struct MailInterruptions {
  hal::Feed<bool> feed;
};

MailNetwork* network_of(Session& session) { return session.thread().robot().find<MailNetwork>(); }

/// The same, with a remark if it is null.
MailNetwork* network_for(Session& session, const std::string& call) {
  MailNetwork* const network = network_of(session);
  if (network == nullptr) {
    const bool allowed = session.thread().options().sandbox.allow_network;
    session.remark((allowed ? "there is no network" : "the network is not allowed") +
                   (", so mailbox." + call + " reached no other robot"));
  }
  return network;
}

/// `(text)` or `(hull, text)`.
void send_mail(Session& session, Mailbox& mailbox, const Value& first, const Rest& rest) {
  const Value& text = rest.empty() ? first : rest.front();
  const bool is_nothing = JS_IsNull(text.raw()) || JS_IsUndefined(text.raw());
  hal::Mail mail{rest.empty() ? -1 : first.to_int(), is_nothing ? "" : text.to_string()};
  if (mail.text.size() > kLongestMail) {
    throw std::length_error("too long a message to send; the limit is " +
                            std::to_string(kLongestMail) + " bytes");
  }
  if (MailNetwork* const network = network_for(session, "send")) network->send(mail);
  mailbox.send(std::move(mail));
  spend_a_look(session);
}

std::string receive_mail(Session& session, Mailbox& mailbox, std::optional<bool> waits) {
  if (waits.value_or(true) ? session.misses_input() : session.defining()) return {};
  if (!waits.value_or(true)) {
    spend_a_look(session);
    return mailbox.try_receive().value_or(hal::Mail()).text;
  }
  auto interruptions = session.shared().state<MailInterruptions>().feed.subscribe();
  std::optional<std::string> text;
  while (!text) {
    select(on(mailbox.receiving(), [&](hal::Mail mail) { text = std::move(mail.text); }),
           on(interruptions.receiving(), [&] { text.emplace(); }),
           on(session.thread().signalled(), [&] { session.thread().run_handlers(); }));
  }
  return *text;
}

bool has_mail(Session& session, Mailbox& mailbox) {
  spend_a_look(session);
  return mailbox.has_mail() || pass_stops_polling(session);
}

void stop_waiting(Session& session) {
  session.shared().state<MailInterruptions>().feed.publish(true);
}

void reset_mailbox(Session& session, Mailbox& mailbox) {
  stop_waiting(session);
  mailbox.restore();
  own_signal(session, &mailbox, "resetCompleted")->emit();
}

void set_hull(Session& session, Mailbox& mailbox, int hull) {
  MailNetwork* const network = network_of(session);
  network != nullptr ? network->set_hull(hull) : mailbox.set_hull(hull);
}

void connect_mailbox(Session& session, const std::string& host, std::optional<int> port) {
  if (port == -1) port.reset();
  if (port && !std::in_range<std::uint16_t>(*port)) {
    throw std::out_of_range(std::to_string(*port) + " is no TCP port");
  }
  if (MailNetwork* const network = network_for(session, "connect")) {
    network->connect(host, port ? std::optional(static_cast<std::uint16_t>(*port)) : std::nullopt);
  }
}

void join_network(Session& session, Mailbox& mailbox, const std::optional<std::string>& host,
                  std::optional<int> port, std::optional<int> hull) {
  if (hull && *hull != -1) set_hull(session, mailbox, *hull);
  if (host && !host->empty()) connect_mailbox(session, *host, port);
}

/// Without a network it is false or empty.
template <class Result, Result (MailNetwork::*Get)()>
Result ask_network(Session& session) {
  MailNetwork* const network = network_of(session);
  return network != nullptr ? (network->*Get)() : Result();
}

bool mailbox_is_connected(Session& session) {
  spend_a_look(session);
  return ask_network<bool, &MailNetwork::connected>(session) || pass_stops_polling(session);
}

/// A robot whose mailbox is switched off has no `mailbox` to ask.
bool is_enabled() { return true; }

/// myIp() always gives the present one.
void renew_address() {}

script::Data describe_mail(const hal::Mail& mail) { return {mail.hull, mail.text}; }

/// A program's state.
struct ConnectionStatus {
  explicit ConnectionStatus(MailNetwork* network)
      : signal(std::make_shared<script::Signal>([network](script::Signal& self) {
          while (network == nullptr) wait_any({});
          for (auto changes = network->connections().subscribe();;) self.emit({changes.receive()});
        })) {}

  std::shared_ptr<script::Signal> signal;
};

std::shared_ptr<script::Signal> connection_status(const Call& call) {
  return call.session.shared().state<ConnectionStatus>(network_of(call.session)).signal;
}

constexpr auto kMailbox = table<Mailbox>(                                   //
    bind<send_mail>("send", InPass::skipped),                               //
    bind<receive_mail>("receive"),                                          //
    bind<has_mail>("hasMessages"),                                          //
    bind<&Mailbox::restore>("clearQueue", InPass::skipped),                 //
    bind<stop_waiting>("stopWaiting", InPass::skipped),                     //
    bind<reset_mailbox>("reset", InPass::skipped),                          //
    bind<&Mailbox::hull>("myHullNumber"),                                   //
    bind<set_hull>("setHullNumber", InPass::skipped),                       //
    bind<connect_mailbox>("connect", InPass::skipped),                      //
    bind<join_network>("joinNetwork", InPass::skipped),                     //
    bind<mailbox_is_connected>("isConnected"),                              //
    bind<is_enabled>("isEnabled"),                                          //
    bind<ask_network<bool, &MailNetwork::has_usual_port>>("hasServer"),     //
    bind<ask_network<std::string, &MailNetwork::joined_host>>("serverIp"),  //
    bind<ask_network<std::string, &MailNetwork::own_host>>("myIp"),         //
    bind<renew_address>("renewIp"),                                         //
    signal<&Mailbox::arrivals, describe_mail>("newMessage"),                //
    program_signal("resetCompleted"),                                       //
    program_signal<connection_status>("connectionStatusChanged"));

}  // namespace

Value get_mailbox(Session& session) { return find_device(session, kMailbox); }

}  // namespace sinew::js
