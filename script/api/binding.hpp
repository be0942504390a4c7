// Tables of bindings, with a line to each member of a host object:
//
//   constexpr auto kKeys = table<hal::Keys>(
//       bind<is_pressed>("isPressed"),
//       signal<&hal::Keys::events, key_arguments>("buttonPressed"));
//   Value keys = wrap(session, kKeys, robot.keys());
//
// bind() takes a function or member function:
//
// | A parameter of type   | gets                                                          |
// |-----------------------|---------------------------------------------------------------|
// | Session&              | the calling thread                                            |
// | the table's class, or | the object that the method is bound to                        |
// |   a base, by reference|                                                               |
// | int                   | the next argument by ToInt32, so what is no number gives 0    |
// | double                | it by ToNumber                                                |
// | bool                  | its truthiness                                                |
// | std::string           | it by ToString, except that null and undefined give ""        |
// | std::vector<int>      | an array's elements as ints; none for anything else           |
// | Value                 | it as it is                                                   |
// | std::optional<T>      | nothing if the argument is missing or undefined               |
// | Rest                  | all the remaining arguments                                   |
// | This                  | JavaScript's `this`                                           |
//
// Extra arguments are ignored, and too few are a SyntaxError, as in TRIK's runtime. A result may be
// void, a Value, a script::Datum, or whatever Engine::make() takes. A std::exception becomes an
// Error that the program can catch.
#pragma once

#include <array>
#include <tuple>
#include <type_traits>

#include "js/engine/convert.hpp"
#include "js/thread/interpreter.hpp"

namespace sinew::js {

using Rest = std::vector<Value>;
struct This : Value {};

namespace detail {

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

/// Hands out a call's arguments in order.
class Arguments {
 public:
  explicit Arguments(const Call& call) noexcept : call_(call), rest_(call.arguments) {}

  template <class T, class Class>
  T next() {
    if constexpr (std::is_same_v<T, Session&>) {
      return call_.session;
    } else if constexpr (std::is_reference_v<T>) {
      return *static_cast<Class*>(call_.host.object);
    } else if constexpr (std::is_same_v<T, This>) {
      return {call_.engine.borrow(call_.self)};
    } else if constexpr (std::is_same_v<T, Rest>) {
      Rest values;
      while (!rest_.empty()) values.push_back(take());
      return values;
    } else if constexpr (kIsOptional<T>) {
      if (rest_.empty()) return std::nullopt;
      const Value value = take();
      if (JS_IsUndefined(value.raw())) return std::nullopt;
      return convert<typename T::value_type>(value);
    } else {
      return convert<T>(take());
    }
  }

 private:
  Value take() {
    if (rest_.empty()) refuse();
    return call_.engine.borrow(std::exchange(rest_, rest_.subspan(1)).front());
  }

  [[noreturn]] void refuse() const;

  template <class T>
  T convert(const Value& value) const {
    if constexpr (std::is_same_v<T, int>) {
      return value.to_int();
    } else if constexpr (std::is_same_v<T, double>) {
      return value.to_number();
    } else if constexpr (std::is_same_v<T, bool>) {
      return JS_ToBool(call_.engine.context(), value.raw()) > 0;
    } else if constexpr (std::is_same_v<T, std::string>) {
      return JS_IsNull(value.raw()) || JS_IsUndefined(value.raw()) ? "" : value.to_string();
    } else if constexpr (std::is_same_v<T, std::vector<int>>) {
      return value.to_ints();
    } else {
      return value;
    }
  }

  const Call& call_;
  std::span<JSValue> rest_;
};

/// How an argument is kept for the length of the call.
template <class Parameter, class Class>
using Held = std::conditional_t<std::is_base_of_v<std::remove_cvref_t<Parameter>, Class> ||
                                    std::is_same_v<Parameter, Session&>,
                                Parameter, std::remove_cvref_t<Parameter>>;

template <auto Function, class Class, class Result, class... Parameters>
Value invoke_with(const Call& call) {
  [[maybe_unused]] Arguments arguments(call);
  // Braces evaluate from left to right.
  std::tuple<Held<Parameters, Class>...> held{arguments.next<Held<Parameters, Class>, Class>()...};
  if constexpr (std::is_void_v<Result>) {
    std::apply(Function, std::move(held));
    return call.engine.undefined();
  } else if constexpr (std::is_same_v<Result, Value>) {
    return std::apply(Function, std::move(held));
  } else if constexpr (std::is_same_v<Result, script::Datum>) {
    return to_value(call.engine, std::apply(Function, std::move(held)));
  } else {
    return call.engine.make(std::apply(Function, std::move(held)));
  }
}

template <auto Function, class Class, class Result, class... Parameters>
constexpr auto invoker(Result (* /*function*/)(Parameters...)) {
  return invoke_with<Function, Class, Result, Parameters...>;
}

template <auto Function, class Class, class Result, class Base, class... Parameters>
constexpr auto invoker(Result (Base::* /*function*/)(Parameters...)) {
  return invoke_with<Function, Class, Result, Base&, Parameters...>;
}

template <auto Function, class Class, class Result, class Base, class... Parameters>
constexpr auto invoker(Result (Base::* /*function*/)(Parameters...) const) {
  return invoke_with<Function, Class, Result, const Base&, Parameters...>;
}

/// A line of a table, before the table's class is known. How::invoke<Class> serves its calls.
template <class How>
struct Line : Member {};

template <auto Function>
struct Method {
  template <class Class>
  static constexpr auto kInvoke = invoker<Function, Class>(Function);
};

template <auto Get, auto Set>
struct Property {
  template <class Class>
  static Value invoke(const Call& call) {
    if (call.arguments.empty()) return invoker<Get, Class>(Get)(call);
    if constexpr (!std::is_null_pointer_v<decltype(Set)>) invoker<Set, Class>(Set)(call);
    return call.engine.undefined();
  }
  template <class Class>
  static constexpr auto kInvoke = invoke<Class>;
};

struct Constant {
  template <class Class>
  static constexpr std::nullptr_t kInvoke = nullptr;
};

/// Connects, disconnects or emits, as `call.host.part` says.
Value use_signal(const Call& call, const std::shared_ptr<script::Signal>& signal);
/// The same for the program's one signal of this object and member.
Value use_signal(const Call& call, void (*source)(void* object, script::Signal& signal));

template <auto Function>
struct Emitter {
  template <class Class>
  static Value invoke(const Call& call) {
    if constexpr (std::is_invocable_v<decltype(Function), Class&>) {
      return use_signal(call, std::invoke(Function, *static_cast<Class*>(call.host.object)));
    } else {
      return use_signal(call, [](void* object, script::Signal& signal) {
        Function(*static_cast<Class*>(object), signal);
      });
    }
  }
  template <class Class>
  static constexpr auto kInvoke = invoke<Class>;
};

template <auto Feed, auto Describe>
struct Relay {
  template <class Class>
  static void source(Class& object, script::Signal& signal) {
    for (auto reader = std::invoke(Feed, object).subscribe();;) {
      const std::optional<script::Data> arguments = Describe(reader.receive());
      if (arguments) signal.emit(*arguments);
    }
  }
  template <class Class>
  static constexpr auto kInvoke = Emitter<source<Class>>::template invoke<Class>;
};

template <class Class>
constexpr decltype(Member::port) port_reader() {
  if constexpr (requires(const Class& device) { device.port().data(); }) {
    return [](const void* object) noexcept -> std::string_view {
      return static_cast<const Class*>(object)->port();
    };
  }
  return nullptr;
}

}  // namespace detail

template <auto Function>
constexpr detail::Line<detail::Method<Function>> bind(const char* name,
                                                      InPass in_pass = InPass::runs) {
  return {{name, nullptr, in_pass}};
}

/// Without `Set`, assigning to it does nothing.
template <auto Get, auto Set = nullptr>
constexpr detail::Line<detail::Property<Get, Set>> property(const char* name) {
  return {{name, nullptr, InPass::runs, Member::Kind::property}};
}

constexpr detail::Line<detail::Constant> constant(const char* name, int value) {
  return {{name, nullptr, InPass::runs, Member::Kind::constant, value}};
}

/// A signal for the events of the hal::Feed that `Feed(object)` gives. `Describe(event)` gives the
/// handlers' arguments as script::Data, or as a std::optional of that to leave some events out.
template <auto Feed, auto Describe>
constexpr detail::Line<detail::Relay<Feed, Describe>> signal(const char* name) {
  return {{name, nullptr, InPass::skipped, Member::Kind::signal}};
}

/// Any other signal. Either `Function(object, signal)` is its script::Signal::Source, or
/// `Function(object)` gives the object's own std::shared_ptr<script::Signal>.
template <auto Function>
constexpr detail::Line<detail::Emitter<Function>> signal(const char* name) {
  return {{name, nullptr, InPass::skipped, Member::Kind::signal}};
}

/// The class of a table whose functions need no object.
struct NoObject {};

template <class Class, std::size_t Size>
struct Table {
  std::array<Member, Size> members;
};

/// Keep the result in a constant at namespace scope, as engines point into it.
template <class Class = NoObject, class... How>
constexpr Table<Class, sizeof...(How)> table(detail::Line<How>... lines) {
  return {{Member{lines.name, How::template kInvoke<Class>, lines.in_pass, lines.kind, lines.value,
                  detail::port_reader<Class>()}...}};
}

/// For an object that outlives the program. It is the same value each time.
template <class Class, std::size_t Size>
Value wrap(Session& session, const Table<Class, Size>& of, std::type_identity_t<Class>& object) {
  return session.hosts().wrap({of.members, &object});
}

/// For an object that lasts for as long as the program can reach it.
template <class Class, std::size_t Size>
Value wrap(Session& session, const Table<Class, Size>& of,
           const std::type_identity_t<std::shared_ptr<Class>>& object) {
  return session.hosts().wrap({of.members, object.get(), object});
}

template <std::size_t Size>
Value wrap(Session& session, const Table<NoObject, Size>& of) {
  return session.hosts().wrap({of.members});
}

/// Adds a table's members to an object that exists.
template <std::size_t Size>
void extend(Session& session, const Value& object, const Table<NoObject, Size>& with) {
  session.hosts().add_members(object, {with.members});
}

}  // namespace sinew::js
