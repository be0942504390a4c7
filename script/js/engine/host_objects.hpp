// The objects and functions that the host gives to programs.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>

#include "js/engine/engine.hpp"

namespace sinew::js {

class Session;
struct Member;

/// The members of one kind of object.
using Interface = std::span<const Member>;

/// A host object or one of its members. It means the same in every engine of a program.
struct Host {
  /// Which of a signal's three functions it is.
  enum class Part : std::uint8_t { itself, connect, disconnect };

  Interface interface;
  void* object = nullptr;
  /// Null for an object that outlives the program.
  std::shared_ptr<void> owner{};
  const Member* member = nullptr;  // null for the object itself
  Part part = Part::itself;
};

struct Call {
  Session& session;
  Engine& engine;
  const Host& host;
  JSValue self;
  std::span<JSValue> arguments;
};

/// What a method does while a new thread's top level is run for its definitions.
enum class InPass : std::uint8_t { runs, skipped };

/// A line of a table of bindings. api/binding.hpp makes them.
struct Member {
  enum class Kind : std::uint8_t {
    method,
    signal,
    property,  // is invoked with no argument to get it, and with one to set it
    constant,
  };

  const char* name;
  Value (*invoke)(const Call&);
  InPass in_pass = InPass::runs;
  Kind kind = Kind::method;
  int value = 0;  // of a constant
  /// Null unless the object is a device.
  std::string_view (*port)(const void* object) noexcept = nullptr;
};

/// One engine's host objects. A method is bound to its object, whatever `this` is.
class Hosts {
 public:
  /// `dispatch` gets every call of a member.
  Hosts(Session& session, Engine& engine, Value (*dispatch)(const Call&));

  /// Gives the same value each time for a host without an owner. Others are made anew, and keep
  /// their owner for as long as the program can reach them.
  [[nodiscard]] Value wrap(const Host& host);
  /// Null for a value that is not the host's.
  [[nodiscard]] static const Host* unwrap(const Value& value) noexcept;
  /// Gives `object` the members of `host`.
  void add_members(const Value& object, const Host& host, int flags = Value::kHidden);

  template <class T>
  using ByOwner = std::map<std::weak_ptr<void>, T, std::owner_less<>>;
  using Counts = ByOwner<std::size_t>;
  using Loans = ByOwner<Value>;

  /// How many of the engine's values hold each owner.
  [[nodiscard]] Counts count_references() const;
  /// Collects the engine's garbage as if each loan were held by the values of its owner. Gives back
  /// the loans of the owners that the program can still reach.
  [[nodiscard]] Loans collect_garbage_with(Loans loans);

  [[nodiscard]] Engine& engine() const noexcept { return engine_; }
  /// It is a function too, and does nothing.
  [[nodiscard]] const Value& function_prototype() const noexcept { return function_prototype_; }

 private:
  struct Entry : Host {
    Hosts* hosts;
    std::list<Entry>::iterator position{};
    JSValue loan = JS_UNDEFINED;
  };

  static JSValue call(JSContext* context, JSValue function, JSValue self, int count,
                      JSValue* arguments, int flags);
  static void mark(JSRuntime* runtime, JSValue value, JS_MarkFunc* marker) noexcept;
  static void forget(JSRuntime* runtime, JSValue value) noexcept;
  Value make(const Host& host);

  Session& session_;
  Engine& engine_;
  Value (*dispatch_)(const Call&);
  Value object_prototype_;
  Value function_prototype_;
  std::list<Entry> entries_;  // what the engine's objects point to
  /// What wrap() has given for hosts without an owner.
  std::vector<std::pair<const Host*, Value>> known_;
};

}  // namespace sinew::js
