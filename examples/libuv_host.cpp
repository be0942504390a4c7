// Tasks inside a libuv loop. Sinew starts no thread here.
#include <uv.h>

#include <chrono>
#include <cstdio>
#include <sinew/sinew.hpp>

namespace {

using namespace std::chrono_literals;

/// Runs the scheduler whenever its descriptor is readable or its next deadline has come.
class Bridge {
 public:
  Bridge(uv_loop_t* loop, sinew::HostedScheduler& scheduler) : scheduler_(scheduler) {
    uv_timer_init(loop, &timer_);
    uv_poll_init(loop, &poll_, scheduler.descriptor());
    timer_.data = poll_.data = this;
    uv_poll_start(&poll_, UV_READABLE,
                  [](uv_poll_t* poll, int, int) { static_cast<Bridge*>(poll->data)->turn(); });
  }

  void close() {
    uv_close(reinterpret_cast<uv_handle_t*>(&poll_), nullptr);
    uv_close(reinterpret_cast<uv_handle_t*>(&timer_), nullptr);
  }

 private:
  void turn() {
    scheduler_.run_ready();
    if (const std::optional<sinew::TimePoint> deadline = scheduler_.next_deadline()) {
      const auto delay = std::chrono::ceil<std::chrono::milliseconds>(*deadline - sinew::now());
      uv_timer_start(
          &timer_, [](uv_timer_t* timer) { static_cast<Bridge*>(timer->data)->turn(); },
          static_cast<std::uint64_t>(std::max(delay, 0ms).count()), 0);
    }
  }

  sinew::HostedScheduler& scheduler_;
  uv_poll_t poll_{};
  uv_timer_t timer_{};
};

}  // namespace

int main() {
  uv_loop_t* const loop = uv_default_loop();
  sinew::Channel<int> clicks(sinew::kUnbounded);
  sinew::HostedScheduler scheduler;
  Bridge bridge(loop, scheduler);

  // One of the host's own callbacks. It must not wait, so it uses try_send.
  uv_timer_t button{};
  button.data = &clicks;
  uv_timer_init(loop, &button);
  uv_timer_start(
      &button,
      [](uv_timer_t* timer) { static_cast<sinew::Channel<int>*>(timer->data)->try_send(1); }, 1, 1);

  scheduler.go([&] {
    for (int count = 1; count <= 3; ++count) {
      clicks.recv();
      sinew::sleep_for(5ms);
      std::printf("click %d\n", count);
    }
    uv_close(reinterpret_cast<uv_handle_t*>(&button), nullptr);
    bridge.close();
  });

  uv_run(loop, UV_RUN_DEFAULT);
  return uv_loop_close(loop);
}
