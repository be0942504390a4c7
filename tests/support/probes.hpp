// Small instruments that show what happened, and when.
#pragma once

#include <exception>
#include <string>
#include <utility>

namespace sinew::test {

/// Calls a function as its scope ends, also during unwinding.
template <class Fn>
class Finally {
 public:
  explicit Finally(Fn fn) : fn_(std::move(fn)) {}
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;
  ~Finally() { fn_(); }

 private:
  Fn fn_;
};

/// The message of the Error that `fn` throws. Anything else that it throws passes through.
template <class Error = std::exception, class Fn>
std::string error_of(Fn&& fn) {
  try {
    static_cast<void>(std::forward<Fn>(fn)());
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

/// Whether `fn` throws an Error. Anything else that it throws passes through.
template <class Error, class Fn>
bool throws(Fn&& fn) {
  try {
    static_cast<void>(std::forward<Fn>(fn)());
  } catch (const Error&) {
    return true;
  }
  return false;
}

}  // namespace sinew::test

#define EXPECT_CONTAINS(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)
