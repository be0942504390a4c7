// A log for the operator that never makes its callers wait, although the terminal or pipe behind it
// may block. Lines go through a queue to a task, which calls the sink.
#pragma once

#include <sinew/channel.hpp>
#include <sinew/hal/net/background_task.hpp>
#include <sinew/hal/network.hpp>

namespace sinew::hal::net {

class AsyncLog {
 public:
  AsyncLog(Scheduler& scheduler, std::function<void(std::string_view)> sink);
  /// Writes the lines that are still queued.
  ~AsyncLog();

  /// Queues a line, or drops it if the queue is full. Any thread may call it. Control characters
  /// become spaces, so that text from a peer cannot forge a line or control the terminal.
  void operator()(std::string_view line);

 private:
  void write_lines();

  const std::function<void(std::string_view)> sink_;
  /// Large enough for any ordinary burst. Only a flood loses lines.
  Channel<std::string> lines_{256};
  BackgroundTask writer_;
};

}  // namespace sinew::hal::net
