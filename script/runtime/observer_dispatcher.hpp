// Tells the observers what has happened, on an OS thread of its own.
//
// An observer may block for ever, on a pipe that nobody reads. So no task of the runner calls one,
// and only a thread that prints ever waits for them, in a wait that a stop ends. In virtual time
// that wait holds the processor instead: time must not jump, nor the other threads overtake the
// printer, by an accident of real time.
#pragma once

#include <condition_variable>
#include <mutex>
#include <sinew/channel.hpp>
#include <sinew/script/runner.hpp>
#include <thread>

namespace sinew::script {

class Herald {
 public:
  using Subject = std::shared_ptr<const Script>;

  explicit Herald(std::vector<Observer> observers);
  Herald(const Herald&) = delete;
  Herald& operator=(const Herald&) = delete;
  /// Delivers the rest.
  ~Herald();

  void started(const Subject& script) { post({Kind::started, script}); }
  /// Waits while the observers are far behind.
  void output(const Subject& script, std::string_view text);
  void notice(const Subject& script, std::string_view line) {
    post({Kind::notice, script, std::string(line)});
  }
  void ended(const Subject& script, const Outcome& outcome) {
    post({Kind::ended, script, {}, std::make_shared<Outcome>(outcome)});
  }
  /// Has the observers hear of the output so far without the usual pause.
  void hurry() { posted_.notify_one(); }
  void flush();

 private:
  enum class Kind : std::uint8_t { started, output, notice, ended, flushed };

  struct News {
    Kind kind;
    Subject script{};
    std::string text{};
    std::shared_ptr<const Outcome> outcome{};
    std::shared_ptr<Promise<>> heard{};
  };

  void post(News news);
  void await_room();
  void work();
  bool take(std::vector<News>& batch);
  static void tell(const Observer& observer, const News& news) noexcept;

  const std::vector<Observer> observers_;
  Channel<bool> batch_taken_{1};

  std::mutex mutex_;  // guards the rest
  std::condition_variable posted_;
  std::condition_variable taken_;
  std::vector<News> queue_;
  std::size_t queued_bytes_ = 0;
  bool asleep_ = false;
  bool closing_ = false;
  std::thread thread_;  // only if there are observers
};

}  // namespace sinew::script
