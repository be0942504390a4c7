// Remarks for the operator. The terminal or pipe behind them may block, so no caller waits for it.
#pragma once

#include <sinew/channel.hpp>
#include <sinew/hal/network.hpp>

#include <sinew/hal/net/background_task.hpp>

namespace sinew::hal::net {

class AsyncLog {
 public:
  AsyncLog(Scheduler& scheduler, std::function<void(std::string_view)> sink);
  /// Passes on the rest.
  ~AsyncLog();

  /// Any thread may call it. Control characters become spaces, so that a peer's words stay words.
  void operator()(std::string_view line);

 private:
  void write_lines();

  const std::function<void(std::string_view)> sink_;
  /// Room for any burst but a flood.
  Channel<std::string> lines_{256};
  BackgroundTask writer_;
};

}  // namespace sinew::hal::net
