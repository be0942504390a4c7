// The state changes of a program's threads, and the lines that describe them in a report.
#include "runtime/thread_table.hpp"

#include <algorithm>

namespace sinew::script {
namespace {

/// A report describes at most this many other threads. More would bury the error.
constexpr std::size_t kMaxActivities = 16;
/// Nobody reads more notices than this, and a loop must not produce them without end.
constexpr std::size_t kMaxNotices = 100;

[[noreturn]] void throw_over_limit(const std::string& cause, std::size_t limit) {
  throw std::length_error(cause + "; the limit is " + std::to_string(limit));
}

}  // namespace

ThreadSlot& ThreadTable::operator[](std::string_view text) {
  auto found = slots_.find(text);
  if (found == slots_.end()) {
    if (text.size() > limits_.name_length)
      throw_over_limit("too long a thread name", limits_.name_length);
    if (slots_.size() >= limits_.names)
      throw_over_limit("too many different thread names", limits_.names);
    found = slots_.try_emplace(std::string(text)).first;
    found->second.text = &found->first;
  }
  return found->second;
}

void ThreadTable::check_room_for_thread() const {
  if (running_ + lingering_ >= limits_.threads)
    throw_over_limit("too many threads at once", limits_.threads);
}

void ThreadTable::add_connection() {
  if (connections_ >= limits_.connections) {
    throw_over_limit("too many handlers are connected", limits_.connections);
  }
  ++connections_;
}

void ThreadTable::add_signal_task() {
  if (signal_tasks_ >= limits_.timers) yield();  // lets cancelled tasks end
  if (signal_tasks_ >= limits_.timers)
    throw_over_limit("too many timers are running", limits_.timers);
  ++signal_tasks_;
}

bool ThreadTable::add_notice(const std::string& line) {
  return notices_.size() < kMaxNotices && notices_.insert(line).second;
}

void ThreadTable::mark_running(ThreadSlot& slot, Task<> task) noexcept {
  slot.state = ThreadSlot::State::running;
  slot.task = std::move(task);
  ++running_;
}

void ThreadTable::mark_finished(ThreadSlot& slot) noexcept {
  if (slot.state == ThreadSlot::State::running) --running_;
  mark_unblocked(slot);
  slot.state = ThreadSlot::State::finished;
  slot.task = {};

  // The joins complete now, as the name may be running again by the time that they wake.
  Wakeups wakeups;
  const Locked locked(lock);
  while (QueuedOperation* const operation = slot.joiners.complete_first(wakeups)) {
    const Thread& joiner = *static_cast<Thread::Joining*>(operation)->joiner_;
    if (joiner.holds_name()) mark_unblocked(joiner.slot_);
  }
}

void ThreadTable::mark_lingering(ThreadSlot& slot) {
  slot.lingering.emplace(slot.generation, slot.task);
  ++lingering_;
  mark_finished(slot);
}

void ThreadTable::kill_lingering(ThreadSlot& slot) noexcept {
  for (const auto& [generation, task] : slot.lingering) task.cancel();
  lingering_ -= slot.lingering.size();
  slot.lingering.clear();
}

void ThreadTable::mark_blocked(ThreadSlot& slot, const ThreadSlot* awaited) noexcept {
  slot.blocked = true;
  slot.awaited = awaited;
  ++blocked_;
}

void ThreadTable::mark_unblocked(ThreadSlot& slot) noexcept {
  if (std::exchange(slot.blocked, false)) --blocked_;
}

// A woken receiver takes the message only when it runs. So if it is killed first, the message stays
// for the next thread of its name.
void ThreadTable::deliver(ThreadSlot& slot, Message message) {
  if (unread_ >= limits_.messages) {
    throw_over_limit("too many unread messages, " + std::to_string(slot.mailbox.size()) +
                         " of them for \"" + *slot.text + '"',
                     limits_.messages);
  }
  slot.mailbox.push_back(std::move(message));
  ++unread_;
  if (slot.awaited == nullptr) mark_unblocked(slot);

  Wakeups wakeups;
  const Locked locked(lock);
  while (QueuedOperation* const operation = slot.receivers.first()) {
    slot.receivers.remove(*operation);
    operation->retry(wakeups);
  }
}

std::vector<std::string> ThreadTable::describe_waits() const {
  std::vector<std::string> lines;
  for (const auto& [text, slot] : slots_) {
    if (!slot.blocked) continue;
    std::string& line = lines.emplace_back("thread \"" + text + "\" waits for ");
    if (slot.awaited == nullptr) {
      line += "a message";
    } else {
      line += "the end of \"" + *slot.awaited->text + '"';
      if (slot.awaited->state != ThreadSlot::State::running) line += ", which was never started";
    }
  }
  return lines;
}

void ThreadTable::add_activities(Outcome& outcome) const {
  std::vector<std::string>& lines = outcome.details;
  // An error that the host has raised on a thread's behalf has no details, so it takes those from
  // that thread's activity.
  if (const auto own = activities.find(outcome.thread); own != activities.end() && lines.empty()) {
    lines = own->second.place;
  }
  std::size_t count = 0;
  for (const auto& [thread, activity] : activities) {
    const bool failed = outcome.ending == Ending::failed;
    if ((failed && thread == outcome.thread) || ++count > kMaxActivities) continue;
    const std::string lead = "thread \"" + thread + "\" ";
    if (failed) lines.push_back(lead + "was " + activity.doing);
    auto next = std::ranges::find_if(lines.rbegin(), lines.rend(), [&](const std::string& line) {
                  return line.starts_with(lead);
                }).base();
    for (const std::string& line : activity.place) next = lines.insert(next, "  " + line) + 1;
  }
  if (outcome.ending == Ending::failed && count > kMaxActivities) {
    lines.push_back("and " + std::to_string(count - kMaxActivities) + " more threads");
  }
}

}  // namespace sinew::script
