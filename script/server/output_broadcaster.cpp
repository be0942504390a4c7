// Turns the runner's events into frames for each client, and drops output that a client cannot
// take.
#include "server/output_broadcaster.hpp"

#include <sinew/hal/text.hpp>

namespace sinew::serve {
namespace {

using script::Ending;
using script::Script;

/// Longer output is sent in pieces, so that one frame cannot take a backlog far past its limit. A
/// longer error is cut.
constexpr std::size_t kLongestText = 64 << 10;

std::string_view word_for(Ending ending) {
  if (ending == Ending::finished) return "finished";
  return ending == Ending::stopped ? "stopped" : "failed";
}

}  // namespace

OutputBroadcaster::Subscription::Subscription(OutputBroadcaster& broadcaster,
                                              net::FramedConnection& connection)
    : broadcaster_(broadcaster) {
  const std::lock_guard lock(broadcaster_.mutex_);
  client_ = broadcaster_.clients_.insert(broadcaster_.clients_.end(), {&connection});
}

OutputBroadcaster::Subscription::~Subscription() {
  const std::lock_guard lock(broadcaster_.mutex_);
  broadcaster_.clients_.erase(client_);
}

void OutputBroadcaster::Subscription::become_follower() {
  const std::lock_guard lock(broadcaster_.mutex_);
  client_->follows = true;
  client_->dropped = 0;
  client_->connection->send("following");
}

script::Run OutputBroadcaster::Subscription::begin(const std::function<script::Run()>& start) {
  const std::lock_guard lock(broadcaster_.mutex_);
  script::Run run = start();
  client_->program = run.script().number;
  return run;
}

void OutputBroadcaster::Subscription::refuse(std::string_view why) {
  broadcaster_.log_(why);
  const std::lock_guard lock(broadcaster_.mutex_);
  client_->connection->send("error: ", why);
  if (client_->follows) client_->connection->send("ended: refused");
}

script::Observer OutputBroadcaster::observer() {
  return {
      .started =
          [this](const Script& script) {
            if (script.number != 0) log_(script.name + " started");
          },
      .output = [this](const Script& of, std::string_view text) { broadcast_output(of, text); },
      .notice =
          [this](const Script& script, std::string_view line) {
            for_each_recipient(script,
                               [&](Client& client) { send_or_drop(client, "info: ", line); });
          },
      .ended = [this](const Script& of, const script::Outcome& how) { broadcast_end(of, how); }};
}

void OutputBroadcaster::broadcast_mail(const std::string& text) {
  for_each_recipient({}, [&](Client& client) { send_or_drop(client, "mail: ", text); });
}

void OutputBroadcaster::broadcast_notice(std::string_view line) {
  const std::lock_guard lock(mutex_);
  for (Client& client : clients_) send_or_drop(client, "info: ", line);
}

void OutputBroadcaster::broadcast_output(const Script& script, std::string_view text) {
  while (!text.empty()) {
    const std::string_view piece = hal::utf8_prefix(text, kLongestText);
    for_each_recipient(script, [&](Client& client) { send_or_drop(client, "print: ", piece); });
    text.remove_prefix(piece.size());
  }
}

void OutputBroadcaster::broadcast_end(const Script& script, const script::Outcome& outcome) {
  const std::string word(word_for(outcome.ending));
  const std::string report(hal::utf8_prefix(outcome.report(), kLongestText));
  if (!report.empty()) log_(report.substr(0, report.find('\n')));
  if (script.number != 0) log_(script.name + ' ' + word);
  for_each_recipient(script, [&](Client& client) {
    report_dropped(client);
    if (!report.empty()) client.connection->send("error: ", report);
    if (client.follows) client.connection->send("ended: ", word);
  });
}

template <class Send>
void OutputBroadcaster::for_each_recipient(const Script& script, Send send) {
  const std::lock_guard lock(mutex_);
  for (Client& client : clients_) {
    if (!client.follows || (script.number != 0 && script.number == client.program)) send(client);
  }
}

void OutputBroadcaster::send_or_drop(Client& client, std::string_view head, std::string_view body) {
  if (client.connection->has_room()) {
    report_dropped(client);
    client.connection->send(head, body);
  } else {
    client.dropped += body.size();
  }
}

void OutputBroadcaster::report_dropped(Client& client) {
  if (client.dropped == 0) return;
  client.connection->send(
      client.follows ? "dropped: " : "info: ",
      std::to_string(std::exchange(client.dropped, 0)) +
          " bytes of output were dropped, as they came faster than they were read");
}

}  // namespace sinew::serve
