// Rules for process-wide state in Sinew's libraries, and NoDestructor, which holds such state.
//
// The libraries have no function-local static that needs dynamic initialisation: the child of a
// fork() would wait for ever on one that another thread was initialising. State is constinit, or is
// made by std::call_once, which glibc restarts in a child, or is made while the program loads. Fork
// handlers are registered at load time too, because a fork does not run those that are registered
// during it.
#pragma once

namespace sinew::coro {

/// Stages of initialisation, for the attributes `init_priority` and `constructor`. All come before
/// the program's own static objects. A fork takes the locks of later stages first, so a lock may be
/// held while taking one of an earlier stage.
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
