// Delivers the runner's events to its observers, on an OS thread of its own.
//
// An observer may block for ever, for example on a pipe that nobody reads. So no task of the runner
// calls an observer. Only a script thread that prints ever waits for them, and a stop ends that
// wait. In virtual time the printing thread blocks its processor instead of parking. Otherwise a
// slow observer would let the virtual clock jump, or let other threads overtake the printer, and
// the run would not repeat.
#pragma once

#include <condition_variable>
#include <mutex>
#include <sinew/channel.hpp>
#include <sinew/script/runner.hpp>
#include <thread>

namespace sinew::script {

class ObserverDispatcher {
 public:
  using SharedScript = std::shared_ptr<const Script>;

  explicit ObserverDispatcher(std::vector<Observer> observers);
  /// Delivers the events that are still queued.
  ~ObserverDispatcher();

  void started(const SharedScript& script) { post({Kind::started, script}); }
  /// Waits while the queue is full.
  void output(const SharedScript& script, std::string_view text);
  void notice(const SharedScript& script, std::string_view line) {
    post({Kind::notice, script, std::string(line)});
  }
  void ended(const SharedScript& script, const Outcome& outcome) {
    post({Kind::ended, script, {}, std::make_shared<Outcome>(outcome)});
  }
  /// Delivers the queued output now, without the usual delay for batching.
  void wake() { posted_.notify_one(); }
  /// Waits until every event so far has been delivered.
  void flush();

 private:
  enum class Kind : std::uint8_t { started, output, notice, ended, flushed };

  struct Event {
    Kind kind;
    SharedScript script{};
    std::string text{};
    std::shared_ptr<const Outcome> outcome{};
    /// For `flushed`: is set when the dispatcher reaches this event.
    std::shared_ptr<Promise<>> delivered{};
  };

  void post(Event event);
  void await_room();
  void work();
  /// Waits for events, and moves them all to `batch`. Returns false once closed and empty.
  bool take(std::vector<Event>& batch);
  static void deliver(const Observer& observer, const Event& event) noexcept;

  const std::vector<Observer> observers_;
  /// Wakes a printer that waits for room in real time. In virtual time `taken_` does.
  Channel<bool> batch_taken_{1};

  std::mutex mutex_;  // guards the fields below
  std::condition_variable posted_;
  std::condition_variable taken_;
  std::vector<Event> queue_;
  std::size_t queued_bytes_ = 0;
  /// Whether the dispatcher waits without a timeout, so that even output must wake it.
  bool asleep_ = false;
  bool closing_ = false;
  std::thread thread_;  // only if there are observers
};

}  // namespace sinew::script
