#include "hook/threads/allocator.hpp"

#include <dlfcn.h>

#include <sinew/coro/context.hpp>
#include <sinew/coro/lasting.hpp>

#include "platform/modules.hpp"

namespace sinew::hook {
namespace {

constinit detail::Module malloc_module;
constinit detail::Module new_module;

/// The module that defines `name`, unless it is the standard library, which also has `neighbour`.
detail::Module replacement_of(const char* name, const char* neighbour) noexcept {
  const void* const function = dlsym(RTLD_DEFAULT, name);
  const void* const standard = dlsym(RTLD_NEXT, neighbour);
  if (function == nullptr || standard == nullptr) dlerror();  // NOLINT(concurrency-mt-unsafe)
  const detail::Module module = detail::module_at(function);
  return module.contains(standard) ? detail::Module() : module;
}

[[gnu::constructor(coro::kLoadSecond)]] void find_allocators() {
  // A sanitizer's malloc() calls nothing that is hooked, and may be in the executable.
  if (!coro::detail::sanitized) malloc_module = replacement_of("malloc", "gnu_get_libc_version");
  new_module = replacement_of(sizeof(void*) == 8 ? "_Znwm" : "_Znwj", "_ZSt15get_new_handlerv");
}

}  // namespace

bool may_be_in_malloc(const void* caller) noexcept { return malloc_module.contains(caller); }

bool may_be_in_allocator(const void* caller) noexcept {
  return malloc_module.contains(caller) || new_module.contains(caller);
}

}  // namespace sinew::hook
