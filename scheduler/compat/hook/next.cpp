#include "hook/next.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string_view>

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
  // Before 2.36, dlsym() gives the oldest version of these, which is for another structure.
  if (address == nullptr && std::string_view(name).starts_with("pthread_cond_")) {
    address = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    if (address == nullptr) dlerror();  // NOLINT(concurrency-mt-unsafe): clears this thread's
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
