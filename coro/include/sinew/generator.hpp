// A sequence that a coroutine produces on demand.
#pragma once

#include <iterator>
#include <memory>
#include <optional>
#include <sinew/coroutine.hpp>

namespace sinew {

/// Runs `body(yield)` as far as is needed for each value; `yield(value)` may be called at any
/// depth. It is an input range. What escapes the body is rethrown to the reader, and dropping the
/// generator early unwinds the body.
template <class T>
class Generator {
 public:
  class Yield {
   public:
    /// The reader sees the value in place, so it is moved or copied once at most.
    [[gnu::always_inline]] void operator()(T value) const {
      *current_ = std::addressof(value);
      (*suspend_)();  // NOLINT(clang-analyzer-core.StackAddressEscape): read only until this
                      // returns
    }

   private:
    friend Generator;
    Yield(Coroutine::Suspend& suspend, T** current) noexcept
        : suspend_(&suspend), current_(current) {}
    Coroutine::Suspend* suspend_;
    T** current_;
  };

  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    T& operator*() const noexcept { return **generator_->current_; }
    T* operator->() const noexcept { return *generator_->current_; }
    [[gnu::always_inline]] Iterator& operator++() {
      generator_->coroutine_.resume();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const noexcept {
      return generator_->coroutine_.done();
    }

   private:
    friend Generator;
    explicit Iterator(Generator& generator) noexcept : generator_(&generator) {}
    Generator* generator_;
  };

  template <std::invocable<Yield&> Body>
  explicit Generator(Body body, std::size_t stack_size = coro::kDefaultStackSize)
      : coroutine_(
            [run = std::move(body), current = current_.get()](Coroutine::Suspend& suspend) mutable {
              Yield yield(suspend, current);
              run(yield);
            },
            stack_size) {}

  Generator(Generator&&) noexcept = default;
  Generator& operator=(Generator&& other) noexcept {
    coroutine_ = std::move(other.coroutine_);  // first: the old body may yield as it unwinds
    current_ = std::move(other.current_);
    return *this;
  }
  ~Generator() = default;

  /// The next value, or nothing once the body has ended.
  [[gnu::always_inline]] std::optional<T> next() {
    if (coroutine_.done() || !coroutine_.resume()) return std::nullopt;
    return std::move(**current_);
  }

  /// Starts at the first value that has not been read.
  Iterator begin() {
    if (!coroutine_.done()) coroutine_.resume();
    return Iterator(*this);
  }
  [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

 private:
  std::unique_ptr<T*> current_ = std::make_unique<T*>();  // stays put when the generator moves
  Coroutine coroutine_;
};

}  // namespace sinew
