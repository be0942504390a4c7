// A Socket as one of Asio's synchronous streams.
#pragma once

#include <array>
#include <boost/asio/buffer.hpp>
#include <boost/asio/error.hpp>
#include <boost/beast/core/role.hpp>
#include <boost/system/system_error.hpp>
#include <mutex>
#include <sinew/asio/executor.hpp>
#include <sinew/mutex.hpp>
#include <sinew/socket.hpp>

namespace sinew::asio {

/// Meets Asio's SyncReadStream and SyncWriteStream, with calls that park the task. So
/// `ssl::stream<Stream>`, Beast's `http::read` and `http::write`, and `websocket::stream<Stream>`
/// work on it. One task may read while another writes; with layers above it, see DuplexLock.
///
/// A timeout or a cancellation throws Cancelled through those layers, also from the calls that take
/// an error code. A read that is cut short consumes nothing. After a write that is cut short, every
/// write fails with `operation_aborted`, since the peer would take its bytes for the rest of the
/// unfinished message.
class Stream {
 public:
  using executor_type = Executor;
  using lowest_layer_type = Stream;

  explicit Stream(Socket socket) noexcept : socket_(std::move(socket)) {}

  /// The end of the stream is the error `eof`.
  template <class MutableBuffers>
  std::size_t read_some(const MutableBuffers& buffers, boost::system::error_code& error) {
    const auto end = boost::asio::buffer_sequence_end(buffers);
    for (auto each = boost::asio::buffer_sequence_begin(buffers); each != end; ++each) {
      const boost::asio::mutable_buffer buffer(*each);
      if (buffer.size() > 0) return read({buffer.data(), buffer.size()}, error);
    }
    error = {};
    return 0;
  }

  /// Writes all of the first 64 buffers, as Asio's own sockets take no more at once either.
  template <class ConstBuffers>
  std::size_t write_some(const ConstBuffers& buffers, boost::system::error_code& error) {
    std::array<Bytes, 64> parts;
    std::size_t count = 0;
    const auto end = boost::asio::buffer_sequence_end(buffers);
    for (auto each = boost::asio::buffer_sequence_begin(buffers);
         each != end && count < parts.size(); ++each) {
      const boost::asio::const_buffer buffer(*each);
      if (buffer.size() > 0) parts[count++] = {buffer.data(), buffer.size()};
    }
    return write({parts.data(), count}, error);
  }

  /// These two throw boost::system::system_error.
  template <class MutableBuffers>
  std::size_t read_some(const MutableBuffers& buffers) {
    boost::system::error_code error;
    return or_throw(read_some(buffers, error), error, "read_some");
  }
  template <class ConstBuffers>
  std::size_t write_some(const ConstBuffers& buffers) {
    boost::system::error_code error;
    return or_throw(write_some(buffers, error), error, "write_some");
  }

  void close() const { socket_.close(); }

  /// Ends the writing, discards what arrives until the peer has ended too, and closes. A plain
  /// close with unread input resets the connection, and the peer may then lose the last answer.
  /// Give it a timeout.
  void close_gracefully() {
    if (socket_.is_open()) socket_.shutdown_write();
    close_after_peer();
  }

  [[nodiscard]] const Socket& socket() const noexcept { return socket_; }
  Stream& lowest_layer() noexcept { return *this; }
  [[nodiscard]] const Stream& lowest_layer() const noexcept { return *this; }
  /// The layers above make timers with it, which only their asynchronous calls use.
  [[nodiscard]] executor_type get_executor() const { return executor(); }

  /// How Beast ends a WebSocket. RFC 6455 has the server close first.
  friend void teardown(boost::beast::role_type role, Stream& stream,
                       boost::system::error_code& error) {
    role == boost::beast::role_type::server ? stream.close_gracefully() : stream.close_after_peer();
    error = {};
  }

 private:
  friend class DuplexLock;

  static boost::system::error_code to_boost(std::error_code error) noexcept {
    return {error.value(), boost::system::system_category()};
  }

  static std::size_t or_throw(std::size_t count, const boost::system::error_code& error,
                              const char* call) {
    if (error) throw boost::system::system_error(error, call);
    return count;
  }

  std::size_t read(Buffer buffer, boost::system::error_code& error) {
    const auto relock = [](Mutex* mutex) { mutex->lock(); };
    if (duplex_ != nullptr) duplex_->unlock();
    const std::unique_ptr<Mutex, decltype(relock)> unlocked(duplex_);
    std::error_code failure;
    const std::size_t count = socket_.read(buffer, failure);
    error = count == 0 && !failure ? boost::asio::error::eof : to_boost(failure);
    return count;
  }

  std::size_t write(std::span<const Bytes> parts, boost::system::error_code& error) {
    if (std::exchange(is_write_unfinished_, true)) {
      error = boost::asio::error::operation_aborted;
      return 0;
    }
    std::error_code failure;
    const std::size_t count = socket_.write_gathered(parts, failure);
    is_write_unfinished_ = false;
    error = to_boost(failure);
    return count;
  }

  void close_after_peer() {
    std::array<std::byte, 4096> discarded;
    for (boost::system::error_code error; !error;) read(discarded, error);
    close();
  }

  Socket socket_;
  /// The mutex of the DuplexLock, if there is one. Only the reader uses it.
  Mutex* duplex_ = nullptr;
  bool is_write_unfinished_ = false;
};

/// Lets one task read from a WebSocket or a TLS stream while others write to it, although those
/// layers are not thread-safe. The reader holds this; each writer locks the same mutex around its
/// calls. It keeps the mutex locked except while `stream`, the lowest layer, is reading.
class [[nodiscard]] DuplexLock {
 public:
  DuplexLock(Stream& stream, Mutex& mutex) : stream_(stream), lock_(mutex) {
    if (stream.duplex_ != nullptr) sinew::detail::misuse("a Stream can have only one DuplexLock");
    stream.duplex_ = &mutex;
  }
  DuplexLock(const DuplexLock&) = delete;
  DuplexLock& operator=(const DuplexLock&) = delete;
  ~DuplexLock() { stream_.duplex_ = nullptr; }

 private:
  Stream& stream_;
  std::lock_guard<Mutex> lock_;
};

}  // namespace sinew::asio
