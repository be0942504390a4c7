// Reading and writing that park the task: pipes, terminals, devices, and the base of sockets and
// files. docs/cpp/io.md is the guide.
#pragma once

#include <initializer_list>
#include <sinew/bytes.hpp>
#include <sinew/detail/descriptor_wait.hpp>
#include <sinew/readiness.hpp>
#include <string>
#include <system_error>
#include <utility>

namespace sinew {

class Descriptor;

enum class Direction : std::uint8_t { read, write };

/// The base of an operation that is one non-blocking call, tried again whenever the descriptor may
/// have become ready. A derived class has perform() and a result() that begins with check().
class DescriptorOperation : public detail::DescriptorWait {
 public:
  /// Lets other tasks run first if the caller has done much I/O without parking.
  bool attempt() override;

  /// Why the completed operation failed, which its result() would throw.
  [[nodiscard]] std::error_code error() const noexcept { return {error_, std::generic_category()}; }

 protected:
  /// The operation may outlive the Descriptor.
  DescriptorOperation(const Descriptor& descriptor, Direction direction) noexcept;

  /// Makes the call; `number` stays open meanwhile. Returns false, having consumed nothing, only
  /// after the descriptor has given EAGAIN or after pause().
  virtual bool perform(int number) = 0;

  /// For perform(), when its call has failed: `return failed(errno)`. Gives false for EAGAIN, and
  /// keeps any other error for check().
  bool failed(int error) noexcept;
  /// For perform(), when no event will end the obstacle: `return pause()` tries again after 1 ms,
  /// and then at doubling intervals up to 128 ms.
  bool pause() noexcept;
  /// As read() and write(), but by whatever call suits the descriptor and raises no SIGPIPE.
  std::ptrdiff_t read_some(int number, Buffer buffer);
  std::ptrdiff_t write_some(int number, Bytes bytes);

  /// Throws std::system_error, "cannot `action` descriptor 7: ...", if the operation has failed or
  /// the descriptor was closed (EBADF).
  void check(const char* action) const {
    if (error_ != 0) [[unlikely]] {
      throw_error(action);
    }
  }

  int error_ = 0;

 private:
  friend Descriptor;
  friend class BufferedReader;

  /// Lets the operation park after a short TCP read without first making the call that would give
  /// EAGAIN. Without this the `echo` benchmark is 10% slower. It is only for a plain wait: a select
  /// must see bytes that no event has announced yet.
  void trust_edges() noexcept { trusts_edges_ = handle_.kind == detail::DescriptorKind::tcp; }
  [[noreturn, gnu::cold]] void throw_error(const char* action) const;

  /// The last attempt read the end of a stream. An empty datagram or a terminal's Ctrl-D also gives
  /// no bytes, but only once.
  bool at_end_of_stream_ = false;
};

namespace detail {

/// The base of the operations that write. Each writes as many of its bytes as fit, unless
/// write_all() drives it.
class WriteOperation : public DescriptorOperation {
 public:
  static constexpr bool kSends = true;

  std::size_t result() const {
    check("write to");
    return static_cast<std::size_t>(count_);
  }

  /// Waits until all the bytes have gone or there is an error(), and lets no other write in
  /// between. Returns how many have gone.
  std::uint64_t write_all();

 protected:
  WriteOperation(const Descriptor& descriptor, std::uint64_t size) noexcept;

  /// Makes the system call for the bytes that follow the first `sent`.
  virtual std::ptrdiff_t write_from(int number, std::uint64_t sent) = 0;

  std::uint64_t size_;

 private:
  bool perform(int number) final;

  std::uint64_t count_ = 0;
  /// It serves write_all(), and so adds to `count_` from call to call.
  bool whole_ = false;
};

}  // namespace detail

/// wait(), but a failure of the system call sets `error` and gives an empty result, instead of
/// throwing. Success clears `error`. A cancellation still throws.
template <Awaitable Op>
  requires std::derived_from<std::remove_cvref_t<Op>, DescriptorOperation>
auto wait(Op&& operation, std::error_code& error) {
  detail::await_completion(operation);
  error = operation.error();
  return error ? decltype(operation.result())() : operation.result();
}

/// Owns a descriptor. Any tasks and threads may use it at once, close() included; only moving and
/// destroying it need it to themselves. Failures are std::system_error, and never a SIGPIPE. A
/// call that takes a std::error_code sets or clears that instead, but a cancellation still throws.
class Descriptor {
 public:
  /// Makes a closed one.
  Descriptor() noexcept = default;
  /// Takes over `number`, even if it throws, and sets its O_NONBLOCK.
  explicit Descriptor(int number);
  /// As open(), with O_NONBLOCK, O_CLOEXEC and O_NOCTTY added. The error names the path.
  static Descriptor open(const std::string& path, int flags, unsigned mode = 0666);
  /// A duplicate of a descriptor that others use too, such as standard input. Its flags are left
  /// alone, so the processor can block if someone else takes the bytes that woke a read.
  static Descriptor share(int number);

  Descriptor(Descriptor&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  class [[nodiscard]] Reading final : public DescriptorOperation {
   public:
    Reading(const Descriptor& descriptor, Buffer buffer) noexcept
        : DescriptorOperation(descriptor, Direction::read), buffer_(buffer) {}
    std::size_t result() const {
      check("read from");
      return count_;
    }
    bool only_found_an_end() const noexcept override { return at_end_of_stream_; }

   private:
    friend Descriptor;
    bool perform(int number) override;

    Buffer buffer_;
    std::size_t count_ = 0;
  };

  class [[nodiscard]] Writing final : public detail::WriteOperation {
   public:
    Writing(const Descriptor& descriptor, Bytes bytes) noexcept
        : WriteOperation(descriptor, bytes.size()), bytes_(bytes) {}

   private:
    std::ptrdiff_t write_from(int number, std::uint64_t sent) override;

    Bytes bytes_;
  };

  class [[nodiscard]] WritingGathered final : public detail::WriteOperation {
   public:
    WritingGathered(const Descriptor& descriptor, std::span<const Bytes> parts) noexcept;

   private:
    std::ptrdiff_t write_from(int number, std::uint64_t sent) override;

    /// The parts that have not wholly gone, and the total size of those that have.
    std::span<const Bytes> parts_;
    std::uint64_t passed_ = 0;
  };

  /// Waits for at least one byte, and returns how many it read: 0 at the end, or for no room.
  std::size_t read(Buffer buffer) const;
  std::size_t read(Buffer buffer, std::error_code& error) const;
  Reading reading(Buffer buffer) const noexcept { return {*this, buffer}; }

  /// Writes all the bytes, with no other task's between them, and returns their number. If it is
  /// cancelled it throws, although some may have gone. To know how many, loop on writing().
  std::size_t write(Bytes bytes) const;
  /// After a failure, returns how many had gone.
  std::size_t write(Bytes bytes, std::error_code& error) const;
  /// Writes as many as fit, at least one, and gives their number.
  Writing writing(Bytes bytes) const noexcept { return {*this, bytes}; }

  /// write() and writing() for the parts in order, without joining them. One system call takes up
  /// to 1,024 parts.
  std::size_t write_gathered(std::span<const Bytes> parts) const;
  std::size_t write_gathered(std::initializer_list<Bytes> parts) const {
    return write_gathered(std::span(parts));
  }
  std::size_t write_gathered(std::span<const Bytes> parts, std::error_code& error) const;
  WritingGathered writing_gathered(std::span<const Bytes> parts) const noexcept {
    return {*this, parts};
  }

  /// For calls that the program makes itself: see Ready.
  Ready readable() const noexcept { return {handle_, kReadable}; }
  Ready writable() const noexcept { return {handle_, kWritable}; }

  /// Present and later operations fail with EBADF. Closing again does nothing. Throws if the system
  /// reports that written data was lost, which the destructor cannot.
  void close() const;
  /// As close(), but gives the number back instead, still non-blocking. -1 if it is closed.
  [[nodiscard]] int release() const noexcept;

  /// -1 once it is closed.
  [[nodiscard]] int number() const noexcept;
  [[nodiscard]] bool is_open() const noexcept { return number() >= 0; }

 protected:
  /// Takes over a descriptor that is non-blocking already, or whose flags must stay as they are.
  Descriptor(int number, detail::DescriptorKind kind, bool may_block = false);

  detail::DescriptorHandle handle_;

 private:
  friend DescriptorOperation;
  friend struct Pipe;
  friend class Socket;
};

/// The two ends of a new pipe.
struct Pipe {
  /// Both ends are closed on exec.
  Pipe();

  Descriptor reader;
  Descriptor writer;
};

}  // namespace sinew
