// The messages that QuickJS and quickjs-ng word differently.
#pragma once

#include <string>

#include "js/engine/quickjs.hpp"

namespace sinew::test {

#ifdef SINEW_QUICKJS_NG
inline constexpr bool kIsNg = true;
#else
inline constexpr bool kIsNg = false;
#endif

inline std::string stack_overflow() {
  return kIsNg ? "Maximum call stack size exceeded" : "stack overflow";
}

inline std::string not_defined(const std::string& name) {
  return "ReferenceError: " + (kIsNg ? name : '\'' + name + '\'') + " is not defined";
}

}  // namespace sinew::test
