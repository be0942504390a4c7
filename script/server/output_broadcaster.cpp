#include "serve/audience.hpp"

#include <sinew/hal/text.hpp>

namespace sinew::serve {
namespace {

using script::Ending;
using script::Script;

/// A longer print is sent in pieces, so that it cannot take a queue far past its limit. A longer
/// error is cut.
constexpr std::size_t kLongestText = 64 << 10;

std::string_view word_for(Ending ending) {
  if (ending == Ending::finished) return "finished";
  return ending == Ending::stopped ? "stopped" : "failed";
}

}  // namespace

Audience::Seat::Seat(Audience& audience, Link& link) : audience_(audience) {
  const std::lock_guard lock(audience_.mutex_);
  client_ = audience_.clients_.insert(audience_.clients_.end(), {&link});
}

Audience::Seat::~Seat() {
  const std::lock_guard lock(audience_.mutex_);
  audience_.clients_.erase(client_);
}

void Audience::Seat::become_follower() {
  const std::lock_guard lock(audience_.mutex_);
  client_->follows = true;
  client_->dropped = 0;
  client_->link->send("following");
}

script::Run Audience::Seat::begin(const std::function<script::Run()>& start) {
  const std::lock_guard lock(audience_.mutex_);
  script::Run run = start();
  client_->program = run.script().number;
  return run;
}

void Audience::Seat::refuse(std::string_view why) {
  audience_.log_(why);
  const std::lock_guard lock(audience_.mutex_);
  client_->link->send("error: ", why);
  if (client_->follows) client_->link->send("ended: refused");
}

script::Observer Audience::observer() {
  return {.started =
              [this](const Script& script) {
                if (script.number != 0) log_(script.name + " started");
              },
          .output = [this](const Script& of, std::string_view text) { tell_output(of, text); },
          .notice =
              [this](const Script& script, std::string_view line) {
                to_those_who_hear(script, [&](Client& client) { offer(client, "info: ", line); });
              },
          .ended = [this](const Script& of, const script::Outcome& how) { tell_end(of, how); }};
}

void Audience::tell_mail(const std::string& text) {
  to_those_who_hear({}, [&](Client& client) { offer(client, "mail: ", text); });
}

void Audience::tell_remark(std::string_view line) {
  const std::lock_guard lock(mutex_);
  for (Client& client : clients_) offer(client, "info: ", line);
}

void Audience::tell_output(const Script& script, std::string_view text) {
  while (!text.empty()) {
    const std::string_view piece = hal::utf8_prefix(text, kLongestText);
    to_those_who_hear(script, [&](Client& client) { offer(client, "print: ", piece); });
    text.remove_prefix(piece.size());
  }
}

void Audience::tell_end(const Script& script, const script::Outcome& outcome) {
  const std::string word(word_for(outcome.ending));
  const std::string report(hal::utf8_prefix(outcome.report(), kLongestText));
  if (!report.empty()) log_(report.substr(0, report.find('\n')));
  if (script.number != 0) log_(script.name + ' ' + word);
  to_those_who_hear(script, [&](Client& client) {
    own_up(client);
    if (!report.empty()) client.link->send("error: ", report);
    if (client.follows) client.link->send("ended: ", word);
  });
}

template <class Tell>
void Audience::to_those_who_hear(const Script& script, Tell tell) {
  const std::lock_guard lock(mutex_);
  for (Client& client : clients_) {
    if (!client.follows || (script.number != 0 && script.number == client.program)) tell(client);
  }
}

void Audience::offer(Client& client, std::string_view head, std::string_view body) {
  if (client.link->has_room()) {
    own_up(client);
    client.link->send(head, body);
  } else {
    client.dropped += body.size();
  }
}

void Audience::own_up(Client& client) {
  if (client.dropped == 0) return;
  client.link->send(client.follows ? "dropped: " : "info: ",
                    std::to_string(std::exchange(client.dropped, 0)) +
                        " bytes of output were dropped, as they came faster than they were read");
}

}  // namespace sinew::serve
