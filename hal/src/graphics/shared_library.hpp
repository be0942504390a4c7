// Loads a shared library at its first use. Linking the drawing libraries would add some twenty
// others to every program, with their memory and start-up time, though most programs draw nothing.
#pragma once

#include <atomic>

namespace sinew::hal {

struct SharedLibrary {
  const char* file;
  /// Completes "install ...".
  const char* advice;

  /// Loads the library for good. Throws InputError if it, or the function, is missing.
  [[nodiscard]] void* find(const char* function) const;
};

/// Stands for a function of a SharedLibrary. Any thread may call it, and gets find()'s errors.
template <class Function>
class Imported;

template <class Result, class... Parameters>
class Imported<Result(Parameters...)> {
 public:
  constexpr Imported(const SharedLibrary& library, const char* name) noexcept
      : library_(library), name_(name) {}

  Result operator()(Parameters... arguments) const {
    // Orders the library's loading, on whichever thread, before the call.
    void* address = address_.load(std::memory_order_acquire);
    if (address == nullptr) address_ = address = library_.find(name_);
    return reinterpret_cast<Result (*)(Parameters...)>(address)(arguments...);
  }

 private:
  const SharedLibrary& library_;
  const char* name_;
  mutable std::atomic<void*> address_{nullptr};
};

}  // namespace sinew::hal

/// Declares, in the present namespace, an Imported that shadows the C function `name`, with the
/// type from that function's header. A function that is called without this fails to link.
// NOLINTBEGIN(bugprone-macro-parentheses): it is a name
#define SINEW_IMPORT(library, name) \
  inline constinit const Imported<decltype(::name)> name { library, #name }
// NOLINTEND(bugprone-macro-parentheses)
