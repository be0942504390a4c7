#include "runtime/thread_table.hpp"

#include <algorithm>

namespace sinew::script {
namespace {

/// Of the other threads of a failed program. More would bury the error.
constexpr std::size_t kMostTestimonies = 16;
/// Nobody reads more, and a loop must not make them without end.
constexpr std::size_t kMostNotices = 100;

[[noreturn]] void refuse(const std::string& cause, std::size_t limit) {
  throw std::length_error(cause + "; the limit is " + std::to_string(limit));
}

}  // namespace

Name& Roster::operator[](std::string_view text) {
  auto found = names_.find(text);
  if (found == names_.end()) {
    if (text.size() > limits_.name_length) refuse("too long a thread name", limits_.name_length);
    if (names_.size() >= limits_.names) refuse("too many different thread names", limits_.names);
    found = names_.try_emplace(std::string(text)).first;
    found->second.text = &found->first;
  }
  return found->second;
}

void Roster::check_room_for_thread() const {
  if (running_ + lingering_ >= limits_.threads) refuse("too many threads at once", limits_.threads);
}

void Roster::add_connection() {
  if (connections_ >= limits_.connections) {
    refuse("too many handlers are connected", limits_.connections);
  }
  ++connections_;
}

void Roster::add_assistant() {
  if (assistants_ >= limits_.timers) yield();  // those that have been cancelled then go
  if (assistants_ >= limits_.timers) refuse("too many timers are running", limits_.timers);
  ++assistants_;
}

bool Roster::add_notice(const std::string& line) {
  return notices_.size() < kMostNotices && notices_.insert(line).second;
}

void Roster::mark_running(Name& name, Task<> task) noexcept {
  name.state = Name::State::running;
  name.task = std::move(task);
  ++running_;
}

void Roster::mark_finished(Name& name) noexcept {
  if (name.state == Name::State::running) --running_;
  mark_unstuck(name);
  name.state = Name::State::finished;
  name.task = {};

  // The joins complete now, as the name may be running again by the time that they wake.
  Wakeups wakeups;
  const Locked locked(lock);
  while (QueuedOperation* const operation = name.joiners.complete_first(wakeups)) {
    const Thread& joiner = *static_cast<Thread::Joining*>(operation)->joiner_;
    if (joiner.holds_name()) mark_unstuck(joiner.name_);
  }
}

void Roster::mark_lingering(Name& name) {
  name.lingerers.emplace(name.starts, name.task);
  ++lingering_;
  mark_finished(name);
}

void Roster::kill_lingerers(Name& name) noexcept {
  for (const auto& [start, task] : name.lingerers) task.cancel();
  lingering_ -= name.lingerers.size();
  name.lingerers.clear();
}

void Roster::mark_stuck(Name& name, const Name* awaited) noexcept {
  name.stuck = true;
  name.awaited = awaited;
  ++stuck_;
}

void Roster::mark_unstuck(Name& name) noexcept {
  if (std::exchange(name.stuck, false)) --stuck_;
}

// The receiver takes the message only when it runs. If it is killed first, the next thread of its
// name gets it.
void Roster::deliver(Name& name, Message message) {
  if (unread_ >= limits_.messages) {
    refuse("too many unread messages, " + std::to_string(name.mailbox.size()) + " of them for \"" +
               *name.text + '"',
           limits_.messages);
  }
  name.mailbox.push_back(std::move(message));
  ++unread_;
  if (name.awaited == nullptr) mark_unstuck(name);

  Wakeups wakeups;
  const Locked locked(lock);
  while (QueuedOperation* const operation = name.receivers.first()) {
    name.receivers.remove(*operation);
    operation->retry(wakeups);
  }
}

std::vector<std::string> Roster::describe_waits() const {
  std::vector<std::string> lines;
  for (const auto& [text, name] : names_) {
    if (!name.stuck) continue;
    std::string& line = lines.emplace_back("thread \"" + text + "\" waits for ");
    if (name.awaited == nullptr) {
      line += "a message";
    } else {
      line += "the end of \"" + *name.awaited->text + '"';
      if (name.awaited->state != Name::State::running) line += ", which was never started";
    }
  }
  return lines;
}

void Roster::add_testimonies(Outcome& outcome) const {
  std::vector<std::string>& lines = outcome.details;
  // An error that the host has raised on a thread's behalf knows little of the place.
  if (const auto own = testimonies.find(outcome.thread);
      own != testimonies.end() && lines.empty()) {
    lines = own->second.place;
  }
  std::size_t count = 0;
  for (const auto& [thread, testimony] : testimonies) {
    const bool failed = outcome.ending == Ending::failed;
    if ((failed && thread == outcome.thread) || ++count > kMostTestimonies) continue;
    const std::string lead = "thread \"" + thread + "\" ";
    if (failed) lines.push_back(lead + "was " + testimony.doing);
    auto next = std::ranges::find_if(lines.rbegin(), lines.rend(), [&](const std::string& line) {
                  return line.starts_with(lead);
                }).base();
    for (const std::string& line : testimony.place) next = lines.insert(next, "  " + line) + 1;
  }
  if (outcome.ending == Ending::failed && count > kMostTestimonies) {
    lines.push_back("and " + std::to_string(count - kMostTestimonies) + " more threads");
  }
}

}  // namespace sinew::script
