#include "hook/next.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

// Null in a process without a sanitizer.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_set_report_path(const char* path);

namespace sinew::hook {

void* find_next(const char* name) noexcept {
  const int error = errno;
  void* address = nullptr;
  // A sanitizer must see the call, and one that is inside the program is not "next" after it.
  if (__sanitizer_set_report_path != nullptr) {
    std::array<char, 64> interceptor{};
    std::snprintf(interceptor.data(), interceptor.size(), "__interceptor_%s", name);
    address = dlsym(RTLD_DEFAULT, interceptor.data());
  }
  if (address == nullptr) address = dlsym(RTLD_NEXT, name);
  errno = error;
  return address;
}

void report_missing(const char* name) noexcept {
  std::fprintf(stderr, "sinew: sinew::hook cannot find %s: it needs a shared C library\n", name);
  std::abort();
}

}  // namespace sinew::hook
