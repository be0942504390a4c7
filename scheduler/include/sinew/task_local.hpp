// A variable of which each task has its own. A thread_local belongs to the processor instead.
#pragma once

#include <cstdint>
#include <sinew/detail/waiter.hpp>

namespace sinew {

namespace detail {

struct LocalValue {
  explicit LocalValue(std::uint64_t owner) noexcept : key(owner) {}
  LocalValue(const LocalValue&) = delete;
  LocalValue& operator=(const LocalValue&) = delete;
  virtual ~LocalValue() = default;

  LocalValue* next = nullptr;
  std::uint64_t key;
};

/// Never the same twice, so a new TaskLocal at an old address finds no old values.
std::uint64_t new_local_key() noexcept;

}  // namespace detail

/// Each task's value is value-initialised, on the heap, when the task first uses it. It is
/// destroyed on that task before the task counts as ended. Plain threads have one each too.
template <class T>
class TaskLocal {
 public:
  TaskLocal() noexcept = default;
  TaskLocal(const TaskLocal&) = delete;
  TaskLocal& operator=(const TaskLocal&) = delete;
  ~TaskLocal() = default;

  T& get() const {
    detail::Waiter& self = detail::current_waiter();
    for (detail::LocalValue* local = self.locals; local != nullptr; local = local->next) {
      if (local->key == key_) return static_cast<Value*>(local)->value;
    }
    auto* const local = new Value(key_);
    local->next = self.locals;
    self.locals = local;
    return local->value;
  }

  T& operator*() const { return get(); }
  T* operator->() const { return &get(); }

 private:
  struct Value final : detail::LocalValue {
    using LocalValue::LocalValue;
    T value{};
  };

  std::uint64_t key_ = detail::new_local_key();
};

}  // namespace sinew
