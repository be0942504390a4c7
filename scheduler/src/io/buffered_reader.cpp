// BufferedReader's buffer, and the operations that fill it.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <sinew/buffered_reader.hpp>

namespace sinew {
namespace {

/// The buffer starts small, for servers with many quiet connections. It grows while reads fill it,
/// up to a size at which a system call costs little beside the copying, and beyond that only for
/// one long line or exact read.
constexpr std::size_t kSmallest = 1 << 10;
constexpr std::size_t kAmple = 64 << 10;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string_view without_return(std::string_view line) noexcept {
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace

LineTooLong::LineTooLong(std::size_t limit)
    : std::runtime_error("a line is longer than the limit of " + std::to_string(limit) + " bytes") {
}

UnexpectedEnd::UnexpectedEnd(std::size_t wanted, std::size_t left)
    : std::runtime_error("the stream ended after " + std::to_string(left) + " of " +
                         std::to_string(wanted) + " bytes") {}

Buffer BufferedReader::make_room() {
  const std::size_t size = end_ - begin_;
  std::size_t wanted = std::max(capacity_, kSmallest);
  if (size == 0 && capacity_ > kAmple) {
    wanted = kAmple;
  } else if (end_ == capacity_ && (capacity_ < kAmple || size > capacity_ / 2)) {
    wanted = std::max(2 * capacity_, kSmallest);
  } else if (size > 0 && end_ < capacity_) {
    return {memory_.get() + end_, capacity_ - end_};
  }

  if (wanted != capacity_) {
    auto memory = std::make_unique_for_overwrite<char[]>(wanted);  // NOLINT(*-avoid-c-arrays)
    buffered().copy(memory.get(), size);
    memory_ = std::move(memory);
    capacity_ = wanted;
  } else {
    std::memmove(memory_.get(), memory_.get() + begin_, size);
  }
  begin_ = 0;
  end_ = size;
  return {memory_.get() + end_, capacity_ - end_};
}

std::string_view BufferedReader::consume(std::size_t count) noexcept {
  const std::string_view taken = buffered().substr(0, count);
  begin_ += taken.size();
  searched_ -= std::min(searched_, taken.size());
  at_start_ = at_start_ && taken.empty();
  return taken;
}

std::string_view BufferedReader::present_line() noexcept {
  const std::string_view text = buffered();
  searched_ = std::min(text.find('\n', searched_), text.size());
  std::string_view line = without_return(text.substr(0, searched_));
  if (at_start_ && line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

BufferedReader::Filling::Filling(BufferedReader& reader, std::optional<std::size_t> count) noexcept
    : DescriptorOperation(*reader.source_, Direction::read), reader_(&reader), count_(count) {}

bool BufferedReader::Filling::is_satisfied() noexcept {
  const std::size_t size = reader_->buffered().size();
  if (count_) return size >= *count_;
  return reader_->present_line().size() > reader_->max_line_ || reader_->searched_ < size;
}

bool BufferedReader::Filling::attempt() {
  error_ = 0;
  at_end_ = false;
  // One read at a time, so that a long stream lets other tasks in, and can be cancelled.
  while (!is_satisfied() && error_ == 0 && !at_end_) {
    if (!DescriptorOperation::attempt()) return false;
  }
  return true;
}

bool BufferedReader::Filling::perform(int number) {
  const std::ptrdiff_t count = read_some(number, reader_->make_room());
  if (count < 0) return failed(errno);
  reader_->end_ += static_cast<std::size_t>(count);
  at_end_ = count == 0;
  return true;
}

std::optional<std::string_view> BufferedReader::ReadingLine::result() {
  check("read a line from");
  if (reader_->buffered().empty()) return std::nullopt;
  const std::string_view line = reader_->present_line();
  if (line.size() > reader_->max_line_) throw LineTooLong(reader_->max_line_);
  reader_->consume(reader_->searched_ + 1);
  return line;
}

std::optional<std::string_view> BufferedReader::ReadingExactly::result() {
  check("read from");
  const std::size_t wanted = count_.value_or(0);
  const std::size_t left = reader_->buffered().size();
  if (left >= wanted) return reader_->consume(wanted);
  if (left > 0) throw UnexpectedEnd(wanted, left);
  return std::nullopt;
}

std::size_t BufferedReader::Reading::result() {
  check("read from");
  const std::string_view taken = reader_->consume(buffer_.size());
  return taken.copy(reinterpret_cast<char*>(buffer_.data()), taken.size());
}

template <class Op>
auto BufferedReader::wait_for(Op operation) {
  operation.trust_edges();
  return wait(operation);
}

std::optional<std::string_view> BufferedReader::read_line() {
  // Most lines are in the buffer already, and need no operation. Without this fast path the `lines`
  // benchmark is 1.7 times slower.
  detail::begin_wait();
  const std::string_view text = buffered();
  const std::size_t length = text.find('\n', searched_);
  if (length > max_line_ || length == std::string_view::npos || at_start_) {
    return wait_for(reading_line());
  }
  begin_ += length + 1;
  searched_ = 0;
  return without_return(text.substr(0, length));
}

std::optional<std::string_view> BufferedReader::read_exactly(std::size_t count) {
  return wait_for(reading_exactly(count));
}

std::size_t BufferedReader::read(Buffer buffer) {
  if (buffered().empty() && buffer.size() >= std::max(capacity_, kSmallest)) {
    at_start_ = false;
    return source_->read(buffer);
  }
  return wait_for(reading(buffer));
}

}  // namespace sinew
