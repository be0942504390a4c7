// An event loop for each worker. libuv aborts if epoll_wait() fails.
#include <uv.h>

#include "libraries/harness.hpp"

namespace sinew::test {
namespace {

class Libuv final : public Library {
  class Loop {
   public:
    Loop() { require(uv_loop_init(&loop_) == 0, "cannot make a loop"); }
    Loop(const Loop&) = delete;
    Loop& operator=(const Loop&) = delete;
    ~Loop() { uv_loop_close(&loop_); }

    uv_loop_t* get() { return &loop_; }
    void run() { uv_run(&loop_, UV_RUN_DEFAULT); }

   private:
    uv_loop_t loop_{};
  };

  /// The token goes to libuv's thread pool and back.
  std::string work(int worker) override {
    std::string text = token_of(worker);
    Loop loop;
    uv_work_t request{};
    request.data = &text;
    uv_queue_work(
        loop.get(), &request,
        [](uv_work_t* own) { *static_cast<std::string*>(own->data) += " worked"; },
        [](uv_work_t* own, int /*status*/) {
          *static_cast<std::string*>(own->data) += " returned";
        });
    loop.run();
    require(text.ends_with(" worked returned"), text);
    return text;
  }

  Wait prepare_wait(int /*worker*/, std::chrono::milliseconds limit) override {
    return [limit] {
      std::string text;
      Loop loop;
      uv_timer_t timer{};
      uv_timer_init(loop.get(), &timer);
      timer.data = &text;
      const auto fire = [](uv_timer_t* own) {
        *static_cast<std::string*>(own->data) = "fired";
        uv_close(reinterpret_cast<uv_handle_t*>(own), nullptr);
      };
      uv_timer_start(&timer, fire, static_cast<std::uint64_t>(limit.count()), 0);
      loop.run();
      return text;
    };
  }

  std::string timeout_text() const override { return "fired"; }
  bool obeys_cancellation() const override { return false; }
};

LIBRARY_TESTS(Libuv)

}  // namespace
}  // namespace sinew::test
