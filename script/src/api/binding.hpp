// Makes a line of a binding table from a C++ function or member function: `bind<f>("name")`.
//
// | A parameter of type | gets                                                            |
// |---------------------|-----------------------------------------------------------------|
// | Session&            | the calling thread                                              |
// | a device, as this   | the device that the method is bound to                          |
// | int                 | the next argument by ToInt32, so what is no number gives 0      |
// | bool                | its truthiness                                                  |
// | std::string         | it by ToString, except that null and undefined give ""          |
// | Value               | it as it is                                                     |
// | std::optional<T>    | nothing if the argument is missing or undefined                 |
// | Rest                | all the remaining arguments                                     |
//
// Extra arguments are ignored, and too few are a SyntaxError, as in TRIK's runtime. A result may be
// void, a Value, or whatever Engine::make() takes.
#pragma once

#include <tuple>
#include <type_traits>

#include "js/session.hpp"

namespace sinew::js {

using Rest = std::vector<Value>;

/// Hands out a call's arguments in order.
class Arguments {
 public:
  explicit Arguments(const Call& call) noexcept : call_(call), rest_(call.arguments) {}

  template <class T>
  T next() {
    if constexpr (std::is_same_v<T, Session&>) {
      return call_.session;
    } else if constexpr (std::is_reference_v<T>) {
      return static_cast<T>(*call_.host.device);
    } else if constexpr (std::is_same_v<T, Rest>) {
      Rest values;
      while (!rest_.empty()) values.push_back(take());
      return values;
    } else if constexpr (requires {
                           requires std::is_same_v<T, std::optional<typename T::value_type>>;
                         }) {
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
    if (rest_.empty()) {
      call_.engine.throw_syntax_error("too few arguments in call to " +
                                      std::string(call_.host.method->name) + "()");
    }
    return call_.engine.borrow(std::exchange(rest_, rest_.subspan(1)).front());
  }

  template <class T>
  T convert(const Value& value) const {
    if constexpr (std::is_same_v<T, int>) {
      return value.to_int();
    } else if constexpr (std::is_same_v<T, bool>) {
      return JS_ToBool(call_.engine.context(), value.raw()) > 0;
    } else if constexpr (std::is_same_v<T, std::string>) {
      return JS_IsNull(value.raw()) || JS_IsUndefined(value.raw()) ? "" : value.to_string();
    } else {
      return value;
    }
  }

  const Call& call_;
  std::span<JSValue> rest_;
};

/// How an argument is kept for the length of the call.
template <class Parameter>
using Held = std::conditional_t<std::is_polymorphic_v<std::remove_reference_t<Parameter>> ||
                                    std::is_same_v<Parameter, Session&>,
                                Parameter, std::remove_cvref_t<Parameter>>;

template <auto Function, class Result, class... Parameters>
Value invoke_with(const Call& call) {
  [[maybe_unused]] Arguments arguments(call);
  std::tuple<Held<Parameters>...> held{arguments.next<Held<Parameters>>()...};  // left to right
  if constexpr (std::is_void_v<Result>) {
    std::apply(Function, std::move(held));
    return call.engine.undefined();
  } else if constexpr (std::is_same_v<Result, Value>) {
    return std::apply(Function, std::move(held));
  } else {
    return call.engine.make(std::apply(Function, std::move(held)));
  }
}

template <auto Function, class Result, class... Parameters>
constexpr auto invoker(Result (* /*function*/)(Parameters...)) {
  return invoke_with<Function, Result, Parameters...>;
}

template <auto Function, class Result, class Device, class... Parameters>
constexpr auto invoker(Result (Device::* /*function*/)(Parameters...)) {
  return invoke_with<Function, Result, Device&, Parameters...>;
}

template <auto Function, class Result, class Device, class... Parameters>
constexpr auto invoker(Result (Device::* /*function*/)(Parameters...) const) {
  return invoke_with<Function, Result, const Device&, Parameters...>;
}

template <auto Function>
constexpr Method bind(const char* name, InPass in_pass = InPass::runs) {
  return {name, invoker<Function>(Function), in_pass};
}

}  // namespace sinew::js
