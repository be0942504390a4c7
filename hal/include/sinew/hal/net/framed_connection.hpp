// A TCP connection that carries TRIK's frames. It sends the keep-alives itself, and answers
// "version" requests.
//
// Output goes through a queue and a writer task, so that no sender ever waits for the peer.
// `mutex_` guards that queue. Only one task at a time may call receive().
#pragma once

#include <mutex>
#include <sinew/channel.hpp>
#include <sinew/hal/net/background_task.hpp>
#include <sinew/hal/net/byte_budget.hpp>
#include <sinew/hal/net/frames.hpp>
#include <sinew/hal/net/limits.hpp>
#include <sinew/socket.hpp>

namespace sinew::hal::net {

/// Studio warns its user about any other version.
inline constexpr std::string_view kVersionReply = "version: 3.1.4";

/// The memory limits that a group of connections share. It must outlive those connections.
struct ConnectionBudgets {
  ByteBudget input{kSharedInputLimit};
  ByteBudget backlog{kSharedBacklogLimit};
};

class FramedConnection {
 public:
  /// A keep-alive is sent after this long without output. TRIK's peers close a connection after
  /// five seconds without a byte.
  static constexpr Duration kKeepAlive = std::chrono::seconds(3);

  FramedConnection(Scheduler& scheduler, ConnectionBudgets& budgets, Socket socket,
                   std::size_t frame_limit, Duration idle_timeout);

  /// Waits for a frame and returns its payload, which is valid until the next call. Returns nothing
  /// once the peer has closed or reset the connection. Throws ProtocolError for a bad frame, at the
  /// idle timeout, or for a long frame that the input budget has no room for.
  std::optional<std::string_view> receive();
  /// Whether everything that was read from the socket has been parsed.
  [[nodiscard]] bool is_drained() const noexcept { return unread_.empty(); }

  // Any thread may call the next three functions, and none of them waits.

  /// Queues a frame. If the backlog is twice what has_room() allows, the connection is closed
  /// instead.
  void send(std::string_view head, std::string_view body = {});
  /// Whether the backlog of unwritten bytes is below kBacklogLimit and within the shared budget.
  [[nodiscard]] bool has_room() const;
  /// Has the peer see the end of the stream after what is queued. Later frames are dropped.
  void end_output();

  /// Calls end_output(), and waits up to a second for the queue to be written.
  void finish();

 private:
  /// Refills `buffer_`. Returns false at the end of the stream.
  bool read_more();
  void write_all();
  /// Whether the backlog is past `times` its limits. The caller holds `mutex_`.
  [[nodiscard]] bool is_behind(std::size_t times) const noexcept;

  const Socket socket_;
  const Duration idle_timeout_;
  FrameParser parser_;
  /// Counts the unfinished frame in `parser_`.
  ByteBudget::Account input_;
  std::string buffer_;
  /// The part of `buffer_` that has not been parsed.
  std::string_view unread_;
  /// Counts frames and reads, to pause after every so many.
  unsigned steps_ = 0;

  /// Wakes the writer task.
  Channel<bool> queued_{1};
  mutable std::mutex mutex_;
  std::string queue_;
  /// Counts the queue, and the batch that is being written.
  ByteBudget::Account backlog_;
  /// No more frames are accepted for sending.
  bool ended_ = false;

  BackgroundTask writer_;
};

}  // namespace sinew::hal::net
