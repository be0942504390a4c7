// A variable of which each task has its own. A thread_local belongs to the processor instead.
#pragma once

#include <concepts>
#include <cstdint>
#include <sinew/detail/waiter.hpp>

namespace sinew {

namespace detail {

/// One task's value of one TaskLocal, which `key` identifies. A waiter has a list of them.
struct LocalValue {
  explicit LocalValue(std::uint64_t owner) noexcept : key(owner) {}
  LocalValue(const LocalValue&) = delete;
  LocalValue& operator=(const LocalValue&) = delete;
  virtual ~LocalValue() = default;

  /// Null unless its TaskLocal is inherited.
  [[nodiscard]] virtual LocalValue* copy_for_child() const { return nullptr; }

  LocalValue* next = nullptr;
  std::uint64_t key;
};

/// Never the same twice, so a new TaskLocal at an old address finds no old values.
std::uint64_t new_local_key() noexcept;

}  // namespace detail

/// Declares a TaskLocal inherited: `sinew::TaskLocal<std::string> request_id{sinew::kInherited};`
inline constexpr struct Inherited {
} kInherited;

/// Each task's value is value-initialised, on the heap, when the task first uses it. It is
/// destroyed on that task before the task counts as ended. Plain threads have one each too.
template <class T>
class TaskLocal {
 public:
  TaskLocal() noexcept = default;
  /// A task starts with a copy of the value that its starter has at that moment, if it has one. If
  /// copying throws, so does the call that was to start the task.
  explicit TaskLocal(Inherited /*tag*/) noexcept
    requires std::copy_constructible<T>
      : make_(make<InheritedValue>) {}
  TaskLocal(const TaskLocal&) = delete;
  TaskLocal& operator=(const TaskLocal&) = delete;

  T& get() const {
    detail::Waiter& self = detail::current_waiter();
    for (detail::LocalValue* local = self.locals; local != nullptr; local = local->next) {
      if (local->key == key_) return static_cast<Value*>(local)->value;
    }
    Value* const local = make_(key_);
    local->next = self.locals;
    self.locals = local;
    return local->value;
  }

  T& operator*() const { return get(); }
  T* operator->() const { return &get(); }

 private:
  struct Value : detail::LocalValue {
    explicit Value(std::uint64_t owner) : LocalValue(owner), value{} {}
    // NOLINTNEXTLINE(modernize-pass-by-value): a large value would be copied to the stack first
    Value(std::uint64_t owner, const T& original) : LocalValue(owner), value(original) {}
    T value;
  };

  struct InheritedValue final : Value {
    using Value::Value;
    [[nodiscard]] detail::LocalValue* copy_for_child() const override {
      return new InheritedValue(this->key, this->value);
    }
  };

  template <class Kind>
  static Value* make(std::uint64_t key) {
    return new Kind(key);
  }

  Value* (*make_)(std::uint64_t) = make<Value>;
  std::uint64_t key_ = detail::new_local_key();
};

}  // namespace sinew
