#include "runtime/observer_dispatcher.hpp"

#include <cstdio>
#include <sinew/blocking.hpp>
#include <sinew/cancel.hpp>

namespace sinew::script {
namespace {

using namespace std::chrono_literals;

/// As much as a pipe holds. The batch that is being told may be as large again.
constexpr std::size_t kMostBytes = std::size_t{64} << 10;
/// Waking a thread costs more than a print. So after a batch the herald looks again this much
/// later, unasked, and only then sleeps.
constexpr auto kDoze = 1ms;
/// How soon a printer that holds its processor notices a stop.
constexpr auto kLookForStop = 1ms;

}  // namespace

Herald::Herald(std::vector<Observer> observers) : observers_(std::move(observers)) {
  if (!observers_.empty()) thread_ = std::thread([this] { work(); });
}

Herald::~Herald() {
  if (observers_.empty()) return;
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  posted_.notify_one();
  thread_.join();
}

void Herald::output(const Subject& script, std::string_view text) {
  await_room();
  post({Kind::output, script, std::string(text)});
}

void Herald::flush() {
  if (observers_.empty() || std::this_thread::get_id() == thread_.get_id()) return;
  const auto heard = std::make_shared<Promise<>>();
  post({.kind = Kind::flushed, .heard = heard});
  if (!time_is_virtual()) return heard->get();
  blocking([&] { heard->get(); });  // which keeps time from jumping meanwhile
}

void Herald::post(News news) {
  if (observers_.empty()) return;
  std::unique_lock lock(mutex_);
  const bool urgent = news.kind != Kind::output;
  queued_bytes_ += sizeof(News) + news.text.size();
  queue_.push_back(std::move(news));
  if (!std::exchange(asleep_, false) && !urgent && queued_bytes_ < kMostBytes) return;
  lock.unlock();
  posted_.notify_one();
}

// A printer that takes the token either finds the queue full or adds to it. Another batch follows
// either way, and with it a token for the next printer.
void Herald::await_room() {
  for (std::unique_lock lock(mutex_); queued_bytes_ >= kMostBytes;) {
    if (time_is_virtual()) {
      throw_if_cancelled();
      taken_.wait_for(lock, kLookForStop);
    } else {
      lock.unlock();
      batch_taken_.recv();
      lock.lock();
    }
  }
}

void Herald::work() {
  for (std::vector<News> batch; take(batch); batch.clear()) {
    for (const News& news : batch) {
      for (const Observer& observer : observers_) tell(observer, news);
      if (news.heard) news.heard->set_value();
    }
  }
}

bool Herald::take(std::vector<News>& batch) {
  {
    std::unique_lock lock(mutex_);
    const auto has_work = [this] { return closing_ || !queue_.empty(); };
    if (!posted_.wait_for(lock, kDoze, has_work)) {
      asleep_ = true;
      posted_.wait(lock, has_work);
    }
    batch.swap(queue_);
    queued_bytes_ = 0;
  }
  taken_.notify_one();
  batch_taken_.try_send(true);
  return !batch.empty();
}

// To end the process over an observer's fault would leave the robot to itself.
void Herald::tell(const Observer& observer, const News& news) noexcept try {
  if (news.kind == Kind::started && observer.started) observer.started(*news.script);
  if (news.kind == Kind::output && observer.output) observer.output(*news.script, news.text);
  if (news.kind == Kind::notice && observer.notice) observer.notice(*news.script, news.text);
  if (news.kind == Kind::ended && observer.ended) observer.ended(*news.script, *news.outcome);
} catch (const std::exception& error) {
  std::fprintf(stderr, "sinew: an observer of the script runner failed: %s\n", error.what());
}

}  // namespace sinew::script
