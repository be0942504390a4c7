// An asynchronous logger whose queue is always full, and sinks that sleep under their mutex.
#include <spdlog/async.h>
#include <spdlog/sinks/base_sink.h>

#include <future>

#include "libraries/harness.hpp"

namespace sinew::test {
namespace {

class Spdlog final : public Library {
  /// Keeps its lines until it is flushed, and takes `delay` over each.
  class Sink final : public spdlog::sinks::base_sink<std::mutex> {
   public:
    explicit Sink(std::chrono::milliseconds delay) : delay_(delay) { set_pattern("%l %v"); }

    std::string await_flush() { return flushed_.get_future().get(); }

   private:
    void sink_it_(const spdlog::details::log_msg& message) override {
      std::this_thread::sleep_for(delay_);
      spdlog::memory_buf_t line;
      formatter_->format(message, line);
      lines_.append(line.data(), line.size());
    }
    void flush_() override { flushed_.set_value(lines_); }

    std::chrono::milliseconds delay_;
    std::string lines_;
    std::promise<std::string> flushed_;
  };

  std::string work(int worker) override {
    const auto sink = std::make_shared<Sink>(std::chrono::milliseconds(0));
    const auto logger = std::make_shared<spdlog::async_logger>("work", sink, pool_);
    for (int line = 0; line < 20; ++line) logger->info("{} line {}", token_of(worker), line);
    logger->flush();
    return sink->await_flush();
  }

  Wait prepare_wait(int /*worker*/, std::chrono::milliseconds limit) override {
    return [sink = std::make_shared<Sink>(limit)] {
      spdlog::logger logger("wait", sink);
      logger.warn("late");
      logger.flush();
      return sink->await_flush();
    };
  }

  std::string timeout_text() const override { return "warning late"; }

  std::shared_ptr<spdlog::details::thread_pool> pool_ =
      std::make_shared<spdlog::details::thread_pool>(16, 1);
};

LIBRARY_TESTS(Spdlog)

}  // namespace
}  // namespace sinew::test
