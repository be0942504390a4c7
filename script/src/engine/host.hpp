// The objects and functions that the host gives to programs.
#pragma once

#include <deque>
#include <optional>
#include <sinew/hal/device.hpp>

#include "engine/engine.hpp"

namespace sinew::js {

class Session;
struct Method;

/// The methods of one kind of object.
using Interface = std::span<const Method>;

/// A host object or one of its methods. It means the same in every engine of a program.
struct Host {
  Interface interface;
  hal::Device* device = nullptr;
  const Method* method = nullptr;  // null for the object itself
};

struct Call {
  Session& session;
  Engine& engine;
  const Host& host;
  std::span<JSValue> arguments;
};

/// What a method does while a new thread's top level is run for its definitions.
enum class InPass : std::uint8_t { runs, skipped };

/// A line of a table of bindings. api/binding.hpp makes them.
struct Method {
  const char* name;
  Value (*invoke)(const Call&);
  InPass in_pass;
};

/// One engine's host objects. A method is bound to its object, and ignores `this`.
class Hosts {
 public:
  /// `dispatch` gets every call of a method.
  Hosts(Session& session, Engine& engine, Value (*dispatch)(const Call&));

  /// An object is the same one each time.
  [[nodiscard]] Value wrap(const Host& host);
  /// Null for a value that is not the host's.
  [[nodiscard]] static const Host* unwrap(const Value& value) noexcept;
  /// Gives `object` the methods of `host`.
  void add_methods(const Value& object, const Host& host, int flags);

  [[nodiscard]] Engine& engine() const noexcept { return engine_; }
  [[nodiscard]] Session& session() const noexcept { return session_; }
  /// It is a function too, and does nothing.
  [[nodiscard]] const Value& function_prototype() const noexcept { return function_prototype_; }

 private:
  struct Entry : Host {
    Hosts* owner;
  };

  static JSValue call(JSContext* context, JSValue function, JSValue self, int count,
                      JSValue* arguments, int flags);
  Value make(const Host& host, JSClassID kind, const Value& prototype);

  Session& session_;
  Engine& engine_;
  Value (*dispatch_)(const Call&);
  Value object_prototype_;
  Value function_prototype_;
  std::deque<Entry> entries_;  // what the engine's objects point to
  std::vector<Value> objects_;
  std::vector<Value> methods_;  // only those that wrap() was asked for
};

}  // namespace sinew::js
