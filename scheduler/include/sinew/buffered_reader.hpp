// Lines and exact counts of bytes, from any Descriptor.
#pragma once

#include <memory>
#include <optional>
#include <sinew/descriptor.hpp>
#include <stdexcept>

namespace sinew {

/// A line has passed the reader's `max_line`.
class LineTooLong : public std::runtime_error {
 public:
  explicit LineTooLong(std::size_t limit);
};

/// The stream ended inside an exact read.
class UnexpectedEnd : public std::runtime_error {
 public:
  UnexpectedEnd(std::size_t wanted, std::size_t left);
};

/// Keeps what it has read ahead, so a read that loses, times out or throws consumes nothing. The
/// string_views that it gives last until its next read. For one task at a time.
class BufferedReader {
 public:
  /// `source` must outlive it. A line's ending does not count towards `max_line`.
  explicit BufferedReader(const Descriptor& source, std::size_t max_line = 64 << 10) noexcept
      : source_(&source), max_line_(max_line) {}
  explicit BufferedReader(const Descriptor&&, std::size_t = 0) = delete;

  /// The base of the operations below. It reads ahead until the buffer holds `count` bytes or, with
  /// no count, a line.
  class Filling : public DescriptorOperation {
   public:
    bool attempt() final;
    bool only_found_an_end() const noexcept final { return at_end_ && at_end_of_stream_; }

   protected:
    Filling(BufferedReader& reader, std::optional<std::size_t> count) noexcept;

    BufferedReader* reader_;
    std::optional<std::size_t> count_;

   private:
    bool is_satisfied() noexcept;
    bool perform(int number) final;

    bool at_end_ = false;
  };

  class [[nodiscard]] ReadingLine final : public Filling {
   public:
    explicit ReadingLine(BufferedReader& reader) noexcept : Filling(reader, std::nullopt) {}
    std::optional<std::string_view> result();
  };

  class [[nodiscard]] ReadingExactly final : public Filling {
   public:
    ReadingExactly(BufferedReader& reader, std::size_t count) noexcept : Filling(reader, count) {}
    std::optional<std::string_view> result();
  };

  class [[nodiscard]] Reading final : public Filling {
   public:
    Reading(BufferedReader& reader, Buffer buffer) noexcept
        : Filling(reader, buffer.empty() ? 0 : 1), buffer_(buffer) {}
    std::size_t result();

   private:
    Buffer buffer_;
  };

  /// The next line without its "\n" or "\r\n", which the last may lack, and the first without a
  /// UTF-8 byte order mark. Nothing at the end. Throws LineTooLong as soon as the limit is passed.
  std::optional<std::string_view> read_line();
  ReadingLine reading_line() noexcept { return ReadingLine(*this); }

  /// `count` bytes, or nothing if the stream has ended before the first. Throws UnexpectedEnd if it
  /// ends among them. Memory is taken as they arrive, not in advance.
  std::optional<std::string_view> read_exactly(std::size_t count);
  ReadingExactly reading_exactly(std::size_t count) noexcept { return {*this, count}; }

  /// As Descriptor::read().
  std::size_t read(Buffer buffer);
  Reading reading(Buffer buffer) noexcept { return {*this, buffer}; }

  /// What has been read ahead.
  [[nodiscard]] std::string_view buffered() const noexcept {
    return {memory_.get() + begin_, end_ - begin_};
  }

 private:
  /// wait(), for an operation that is in no select, and so may trust edges.
  template <class Op>
  static auto wait_for(Op operation);
  /// Returns free space at the end of the buffer, after moving or growing it if need be.
  Buffer make_room();
  /// The next line, or as much of it as has arrived. Brings `searched_` up to date.
  std::string_view present_line() noexcept;
  std::string_view consume(std::size_t count) noexcept;

  const Descriptor* source_;
  std::size_t max_line_;
  std::unique_ptr<char[]> memory_;  // NOLINT(modernize-avoid-c-arrays)
  std::size_t capacity_ = 0;
  /// The unread bytes lie from `begin_` to `end_`.
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  /// So many bytes from `begin_` are known to hold no newline.
  std::size_t searched_ = 0;
  /// Nothing has been consumed yet, so a byte order mark may come.
  bool at_start_ = true;
};

}  // namespace sinew
