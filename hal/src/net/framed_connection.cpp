// A connection's two directions: receive() runs on its caller's task, and write_all() on the writer
// task.
#include <sinew/hal/net/framed_connection.hpp>
#include <sinew/sleep.hpp>
#include <system_error>

namespace sinew::hal::net {
namespace {

/// Large enough that system calls are a small part of an upload, and small enough that the frames
/// of one read do not hold up other tasks.
constexpr std::size_t kReadSize = 16 << 10;
/// A reader above the program's priority pauses after this many frames, so that a flood cannot
/// starve the program. None of Studio's exchanges is that long.
constexpr unsigned kFramesPerPause = 64;
/// How long finish() waits to write the last replies to a peer that may no longer be reading.
constexpr Duration kFlushTimeout = std::chrono::seconds(1);

}  // namespace

FramedConnection::FramedConnection(Scheduler& scheduler, ConnectionBudgets& budgets, Socket socket,
                                   std::size_t frame_limit, Duration idle_timeout)
    : socket_(std::move(socket)),
      idle_timeout_(idle_timeout),
      parser_(frame_limit),
      input_(budgets.input),
      buffer_(kReadSize, '\0'),
      backlog_(budgets.backlog),
      writer_(scheduler, {.name = "link writer"}, [this] { write_all(); }) {}

std::optional<std::string_view> FramedConnection::receive() {
  while (true) {
    if (++steps_ % kFramesPerPause == 0 && priority() > kDefaultPriority)
      sleep_for(kPauseForProgram);
    const std::optional<std::string_view> payload = parser_.take(unread_);
    input_.resize(parser_.held());
    if (!payload) {
      if (input_.is_over_share()) throw ProtocolError("too many long frames are arriving at once");
      if (!read_more()) return std::nullopt;
    } else if (*payload == "version") {
      send(kVersionReply);
    } else if (*payload != "keepalive") {
      return payload;
    }
  }
}

bool FramedConnection::read_more() try {
  if (unread_.data() == buffer_.data() + buffer_.size()) yield();  // the last read was full
  const auto count = with_timeout(idle_timeout_, [this] { return socket_.read(buffer_); });
  if (!count) throw ProtocolError("it has fallen silent");
  unread_ = {buffer_.data(), *count};
  return *count > 0;
} catch (const std::system_error&) {
  if (!socket_.is_open()) throw ProtocolError("it does not read what it is sent");
  return false;
}

void FramedConnection::send(std::string_view head, std::string_view body) {
  {
    const std::lock_guard lock(mutex_);
    if (ended_) return;
    if (is_behind(2)) {
      ended_ = true;
      return socket_.close();
    }
    const std::size_t before = queue_.size();
    append_frame(queue_, head, body);
    backlog_.resize(backlog_.size() + queue_.size() - before);
    if (before > 0) return;
  }
  queued_.try_send(true);
}

bool FramedConnection::has_room() const {
  const std::lock_guard lock(mutex_);
  return !is_behind(1);
}

bool FramedConnection::is_behind(std::size_t times) const noexcept {
  return backlog_.size() >= times * kBacklogLimit || backlog_.is_over_share(times);
}

void FramedConnection::end_output() {
  {
    const std::lock_guard lock(mutex_);
    ended_ = true;
  }
  queued_.try_send(true);
}

void FramedConnection::finish() {
  end_output();
  with_timeout(kFlushTimeout, [this] { writer_.join(); });
}

// After a failed write the socket stays open, because what the peer sent before it left is still to
// be read.
void FramedConnection::write_all() try {
  for (bool last = false; !last;) {
    if (!with_timeout(kKeepAlive, [this] { queued_.recv(); })) send("keepalive");
    std::string batch;
    {
      const std::lock_guard lock(mutex_);
      batch.swap(queue_);
      last = ended_;
    }
    if (!batch.empty()) socket_.write(batch);
    const std::lock_guard lock(mutex_);
    backlog_.resize(queue_.size());
  }
  socket_.shutdown_write();
} catch (const std::system_error&) {
  const std::lock_guard lock(mutex_);
  ended_ = true;
}

}  // namespace sinew::hal::net
