// The result of a call that may not finish: a std::optional, or a bool if the call gives nothing.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

namespace sinew::detail {

template <class T>
using OptionalResult = std::conditional_t<std::is_void_v<T>, bool, std::optional<std::decay_t<T>>>;

template <class Fn>
OptionalResult<std::invoke_result_t<Fn>> call_for_optional(Fn&& fn) {
  if constexpr (std::is_void_v<std::invoke_result_t<Fn>>) {
    std::forward<Fn>(fn)();
    return true;
  } else {
    return OptionalResult<std::invoke_result_t<Fn>>(std::in_place, std::forward<Fn>(fn)());
  }
}

}  // namespace sinew::detail
