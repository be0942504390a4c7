// How Sinew's libraries keep the state of the whole process.
//
// They have no function-local static that needs initialising: a child of fork() would wait for ever
// on one that another thread was making. State is constinit, or made by std::call_once, which glibc
// begins again in a child, or made while the program loads. Handlers for fork() are registered then
// too, because a fork does not run those that arrive during it.
#pragma once

namespace sinew::coro {

/// For `init_priority` and `constructor`. All come before the program's own static objects. A fork
/// takes the locks of later stages first, so a lock may be held while taking one of an earlier
/// stage.
inline constexpr int kLoadFirst = 101;
inline constexpr int kLoadSecond = 102;
inline constexpr int kLoadThird = 103;

/// A T that is never destroyed, since static destructors and other threads may still use it.
template <class T>
union NoDestructor {
  NoDestructor() noexcept : value() {}
  NoDestructor(const NoDestructor&) = delete;
  NoDestructor& operator=(const NoDestructor&) = delete;
  ~NoDestructor() {}  // NOLINT(modernize-use-equals-default): that would be deleted

  T& operator*() noexcept { return value; }
  T* operator->() noexcept { return &value; }

  T value;
};

}  // namespace sinew::coro
