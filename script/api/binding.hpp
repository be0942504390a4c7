// Builds the binding tables, which have one line for each member of an object that programs see:
//
//   constexpr auto kKeys = table<hal::Keys>(
//       bind<is_pressed>("isPressed"),
//       signal<&hal::Keys::events, key_arguments>("buttonPressed"));
//   Object keys = wrap(kKeys, robot.keys());
//
// bind() takes a function or a member function, and fills in its parameters by their types:
//
// | A parameter of type                  | gets                                              |
// |--------------------------------------|---------------------------------------------------|
// | Caller&                              | the calling thread                                |
// | Call&                                | the call itself, to take or give unusual values   |
// | the table's class or a base, by ref. | the object that the method is bound to            |
// | whatever Call::take() returns        | the next argument                                 |
// | std::optional<T>                     | the next argument, or nothing if it was not given |
//
// A language's own built-in functions may name its subclasses of Caller and Call instead.
//
// Extra arguments are ignored, and too few are an error, as in TRIK's runtime. The result may be
// void or whatever Call::give() takes. A std::exception becomes an error that the program can
// catch.
#pragma once

#include <array>
#include <tuple>

#include "api/caller.hpp"

namespace sinew::api {

/// For a member that programs call, but that has nothing to do here.
inline void do_nothing() {}

namespace detail {

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

/// The value for one parameter of a binding. It is a reference unless it is converted from an
/// argument.
template <class Parameter, class Class>
decltype(auto) argument_for(Call& call) {
  using T = std::remove_cvref_t<Parameter>;
  if constexpr (std::is_base_of_v<Caller, T>) {
    return static_cast<T&>(call.caller);
  } else if constexpr (std::is_base_of_v<Call, T>) {
    return static_cast<T&>(call);
  } else if constexpr (std::is_base_of_v<T, Class>) {
    return *static_cast<Class*>(call.target.object);
  } else if constexpr (kIsOptional<T>) {
    return call.skip_absent() ? T() : T(call.take(As<typename T::value_type>()));
  } else {
    return call.take(As<T>());
  }
}

template <auto Function, class Class, class Result, class... Parameters>
void invoke_with(Call& call) {
  // Braces evaluate from left to right, so the arguments are taken in order.
  std::tuple<decltype(argument_for<Parameters, Class>(call))...> arguments{
      argument_for<Parameters, Class>(call)...};
  if constexpr (std::is_void_v<Result>) {
    std::apply(Function, std::move(arguments));
  } else {
    call.give(std::apply(Function, std::move(arguments)));
  }
}

/// These deduce the parameters of `Function`, and return its Member::invoke.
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

/// A line of a table whose class is not yet known. `Invoker::invoke<Class>` becomes its
/// Member::invoke.
template <class Invoker>
struct Line : Member {};

template <auto Function>
struct Method {
  template <class Class>
  static void invoke(Call& call) {
    invoker<Function, Class>(Function)(call);
  }
};

template <auto Get, auto Set>
struct Property {
  template <class Class>
  static void invoke(Call& call) {
    if (call.remaining() == 0) return invoker<Get, Class>(Get)(call);
    if constexpr (!std::is_null_pointer_v<decltype(Set)>) invoker<Set, Class>(Set)(call);
  }
};

/// A signal that is emitted for the events of a hal::Feed.
template <auto Feed, auto Describe>
struct FeedSignal {
  template <class Class>
  static void invoke(Call& call) {
    call.give(call.own_signal([object = call.target.object](script::Signal& signal) {
      for (auto reader = std::invoke(Feed, *static_cast<Class*>(object)).subscribe();;) {
        const std::optional<script::Data> arguments = Describe(reader.receive());
        if (arguments) signal.emit(*arguments);
      }
    }));
  }
};

inline SharedSignal find_own_signal(Call& call) { return call.own_signal(); }

/// Returns Member::port for the members of `Class`.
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
constexpr detail::Line<detail::Method<Function>> bind(
    const char* name, InDefinitionPass in_pass = InDefinitionPass::runs) {
  return {{name, nullptr, in_pass}};
}

/// Without `Set`, assigning to the property does nothing.
template <auto Get, auto Set = nullptr>
constexpr detail::Line<detail::Property<Get, Set>> property(const char* name) {
  return {{name, nullptr, InDefinitionPass::runs, Member::Kind::property}};
}

constexpr detail::Line<detail::Method<do_nothing>> constant(const char* name, int value) {
  return {{name, nullptr, InDefinitionPass::runs, Member::Kind::constant, value}};
}

/// A signal for the events of the hal::Feed that `Feed(object)` returns; the object must outlive
/// the program. `Describe(event)` returns the handlers' arguments as script::Data, or as a
/// std::optional of that to leave some events out.
template <auto Feed, auto Describe>
constexpr detail::Line<detail::FeedSignal<Feed, Describe>> signal(const char* name) {
  return {{name, nullptr, InDefinitionPass::skipped, Member::Kind::signal}};
}

/// Any other signal. `Find` is a function, as for bind(), that returns the SharedSignal. The
/// default is a signal that other bindings emit, through ProgramState::signal().
template <auto Find = detail::find_own_signal>
constexpr detail::Line<detail::Method<Find>> signal(const char* name) {
  return {{name, nullptr, InDefinitionPass::skipped, Member::Kind::signal}};
}

/// The class of a table whose functions need no object.
struct NoObject {};

template <class Class, std::size_t Size>
struct Table {
  std::array<Member, Size> members;
};

/// Keep the result in a constant at namespace scope, because every Object points into it.
template <class Class = NoObject, class... Invokers>
constexpr Table<Class, sizeof...(Invokers)> table(detail::Line<Invokers>... lines) {
  return {{Member{lines.name, Invokers::template invoke<Class>, lines.in_definition_pass,
                  lines.kind, lines.value, detail::port_reader<Class>()}...}};
}

/// For an object that outlives the program. A thread sees the same value each time.
template <class Class, std::size_t Size>
Object wrap(const Table<Class, Size>& of, std::type_identity_t<Class>& object) {
  return {of.members, &object};
}

/// For an object that lives for as long as the program can reach it.
template <class Class, std::size_t Size>
Object wrap(const Table<Class, Size>& of,
            const std::type_identity_t<std::shared_ptr<Class>>& object) {
  return {of.members, object.get(), object};
}

}  // namespace sinew::api
