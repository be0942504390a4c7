// Callers that ask for the same key at the same time share one computation, and its result or
// error. It runs in a task of its own, so one caller's timeout does not fail the others.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <sinew/mutex.hpp>
#include <sinew/promise.hpp>
#include <sinew/scope.hpp>

template <class Key, class Value>
class Singleflight {
 public:
  explicit Singleflight(std::function<Value(const Key&)> compute) : compute_(std::move(compute)) {}
  ~Singleflight() { tasks_.cancel(); }

  Value get(const Key& key) {
    std::unique_lock lock(mutex_);
    auto entry = flights_.find(key);
    if (entry == flights_.end()) {
      const auto result = std::make_shared<sinew::Promise<Value>>();
      tasks_.go([this, key, result] { fly(key, *result); });
      entry = flights_.emplace(key, result).first;
    }
    const auto result = entry->second;
    lock.unlock();
    return result->get();
  }

 private:
  void fly(const Key& key, sinew::Promise<Value>& result) {
    std::optional<Value> value;
    std::exception_ptr error;
    try {
      value = compute_(key);
    } catch (...) {
      error = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    flights_.erase(key);
    value ? result.set_value(std::move(*value)) : result.set_error(error);
  }

  const std::function<Value(const Key&)> compute_;
  sinew::Mutex mutex_;
  std::map<Key, std::shared_ptr<sinew::Promise<Value>>> flights_;
  sinew::Scope tasks_;
};
