// A channel's buffer.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

namespace sinew::detail {

template <class T>
class Ring {
 public:
  explicit Ring(std::size_t room)
      : begin_(room > 0 ? std::allocator<T>().allocate(room) : nullptr), end_(begin_ + room) {}
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() {
    while (size_ > 0) pop();
    if (begin_ != nullptr) std::allocator<T>().deallocate(begin_, room());
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t room() const noexcept {
    return static_cast<std::size_t>(end_ - begin_);
  }
  T& front() noexcept { return *head_; }

  /// There must be room.
  void push(T&& value) {
    std::construct_at(tail_, std::move(value));
    tail_ = step(tail_);
    ++size_;
  }

  void pop() noexcept {
    std::destroy_at(head_);
    head_ = step(head_);
    --size_;
  }

  [[gnu::noinline]] void grow() {
    Ring larger(std::max<std::size_t>(room() * 2, 16));
    for (T* item = head_; larger.size_ < size_; item = step(item)) larger.push(std::move(*item));
    std::swap(begin_, larger.begin_);
    std::swap(end_, larger.end_);
    std::swap(head_, larger.head_);
    std::swap(tail_, larger.tail_);
  }

 private:
  T* step(T* item) const noexcept { return item + 1 == end_ ? begin_ : item + 1; }

  T* begin_;
  T* end_;
  T* head_ = begin_;
  T* tail_ = begin_;
  std::size_t size_ = 0;
};

}  // namespace sinew::detail
