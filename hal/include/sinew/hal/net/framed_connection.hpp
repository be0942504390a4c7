// One connection that carries frames. It sends the keep-alives, and answers "version".
//
// A task of its own writes, so that no sender ever waits for the peer. `mutex_` guards what waits
// for that task. Only one task at a time may call receive().
#pragma once

#include <mutex>
#include <sinew/channel.hpp>
#include <sinew/socket.hpp>

#include <sinew/hal/net/background_task.hpp>
#include <sinew/hal/net/byte_budget.hpp>
#include <sinew/hal/net/frames.hpp>
#include <sinew/hal/net/limits.hpp>

namespace sinew::hal::net {

/// Studio complains of any other.
inline constexpr std::string_view kVersionReply = "version: 3.1.4";

/// It must outlive the links that share it.
struct ConnectionBudgets {
  ByteBudget input{kSharedInputLimit};
  ByteBudget backlog{kSharedBacklogLimit};
};

class FramedConnection {
 public:
  /// TRIK's peers give up after five seconds without a byte.
  static constexpr Duration kKeepAlive = std::chrono::seconds(3);

  FramedConnection(Scheduler& scheduler, ConnectionBudgets& budgets, Socket socket,
                   std::size_t frame_limit, Duration idle_timeout);

  /// Waits for a payload, which lasts until the next call. Gives nothing once the peer has closed
  /// or reset the connection. Throws ProtocolError for a bad frame, too long a silence, or a long
  /// frame that the budget has no room for.
  std::optional<std::string_view> receive();
  /// Whether the next frame has yet to be read from the system.
  [[nodiscard]] bool is_drained() const noexcept { return unread_.empty(); }

  // Any thread may call these, and none waits.

  /// Queues a frame. A peer that is twice as far behind as has_room() allows is cut off instead.
  void send(std::string_view head, std::string_view body = {});
  /// Whether less than kBacklogLimit waits to be written, and the budget has room too.
  [[nodiscard]] bool has_room() const;
  /// The peer will read the end of the stream after what is queued. Later frames are dropped.
  void end_output();

  /// end_output(), and then waits a moment for the rest to be written.
  void finish();

 private:
  /// Gives false at the end of the stream.
  bool read_more();
  void write_all();
  /// Needs the mutex.
  [[nodiscard]] bool is_behind(std::size_t times) const noexcept;

  const Socket socket_;
  const Duration idle_timeout_;
  FrameParser parser_;
  ByteBudget::Account input_;
  std::string buffer_;
  std::string_view unread_;
  unsigned steps_ = 0;  // frames and reads

  Channel<bool> queued_{1};
  mutable std::mutex mutex_;
  std::string queue_;
  ByteBudget::Account backlog_;  // the queue, and what is being written
  bool ended_ = false;

  BackgroundTask writer_;
};

}  // namespace sinew::hal::net
