// *Host objects*: the JavaScript objects and functions that stand for the api::Objects of the
// binding tables.
#pragma once

#include <list>
#include <map>

#include "api/caller.hpp"
#include "js/engine/engine.hpp"

namespace sinew::js {

/// What a host object or host function in the engine stands for. It is valid in every engine of the
/// program, so it can be sent in a message.
struct HostReference : api::Object {
  /// A signal appears as three functions: `timeout`, `timeout.connect` and `timeout.disconnect`.
  enum class Part : std::uint8_t { itself, connect, disconnect };

  Part part = Part::itself;
};

/// One engine's host objects. A method is bound to its object, whatever `this` is.
class HostObjects {
 public:
  /// Serves every call of a member.
  using Dispatch = Value (*)(api::Caller&, const HostReference&, JSValue self,
                             std::span<JSValue> arguments);

  HostObjects(api::Caller& caller, Engine& engine, Dispatch dispatch);

  /// Returns the JavaScript value for `host`. For an object without an owner it is the same value
  /// each time. An object with an owner gets a new value, which keeps the owner alive for as long
  /// as the program can reach it.
  [[nodiscard]] Value wrap(const api::Object& host, HostReference::Part part = {});
  /// Null for a value that is not a host object or a host function.
  [[nodiscard]] static const HostReference* unwrap(const Value& value) noexcept;
  /// Gives `object` the members of `host`.
  void add_members(const Value& object, const api::Object& host, int flags = Value::kHidden);

  template <class T>
  using ByOwner = std::map<std::weak_ptr<void>, T, std::owner_less<>>;
  using Counts = ByOwner<std::size_t>;
  /// For each owner, a JavaScript value that is needed only while the program can reach that owner.
  using Dependents = ByOwner<Value>;

  /// How many of the engine's values hold each owner.
  [[nodiscard]] Counts count_references() const;
  /// Collects the engine's garbage as if each dependent were referenced by its owner's host objects
  /// alone. Returns the dependents of the owners that the program can still reach.
  [[nodiscard]] Dependents collect_garbage_with(Dependents dependents);

  [[nodiscard]] Engine& engine() const noexcept { return engine_; }
  /// The original Function.prototype.
  [[nodiscard]] const Value& function_prototype() const noexcept { return function_prototype_; }

 private:
  struct Entry : HostReference {
    HostObjects* hosts;
    std::list<Entry>::iterator position{};
    /// Set only during collect_garbage_with().
    JSValue dependent = JS_UNDEFINED;
  };

  /// The engine's callbacks for the two classes: a call, the collector's marking, and the
  /// finaliser.
  static JSValue call(JSContext* context, JSValue function, JSValue self, int count,
                      JSValue* arguments, int flags);
  static void mark(JSRuntime* runtime, JSValue value, JS_MarkFunc* marker) noexcept;
  static void forget(JSRuntime* runtime, JSValue value) noexcept;
  Value make(const HostReference& host);

  api::Caller& caller_;
  Engine& engine_;
  Dispatch dispatch_;
  Value object_prototype_;
  Value function_prototype_;
  std::list<Entry> entries_;  // what the engine's objects point to
  /// The values that wrap() has returned for objects without an owner.
  std::vector<std::pair<const HostReference*, Value>> known_;
};

}  // namespace sinew::js
