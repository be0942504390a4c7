// Remarks for the operator. The terminal or pipe behind them may block, so no caller waits for it.
#pragma once

#include <sinew/channel.hpp>
#include <sinew/serve/network.hpp>

#include "serve/background.hpp"

namespace sinew::serve {

class Log {
 public:
  Log(Scheduler& scheduler, std::function<void(std::string_view)> sink);
  /// Passes on the rest.
  ~Log();

  /// Any thread may call it. Control characters become spaces, so that a peer's words stay words.
  void operator()(std::string_view line);

 private:
  void pass_on();

  const std::function<void(std::string_view)> sink_;
  /// Room for any burst but a flood.
  Channel<std::string> lines_{256};
  Background writer_;
};

}  // namespace sinew::serve
