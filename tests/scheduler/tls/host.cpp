// Loads plug_in.cpp from a task, and says whether that has joined this program's runtime.
#include <dlfcn.h>
#include <pthread.h>

#include <cstdio>
#include <sinew/sinew.hpp>

#include "support/sanitizers.hpp"

/// Clang links a sanitizer, and its thread-locals, into the executable.
#ifdef __clang__
constexpr bool kHasStaticSanitizer = sinew::test::kAsan || sinew::test::kTsan;
#else
constexpr bool kHasStaticSanitizer = false;
#endif

int main(int /*count*/, char** arguments) {
  sinew::run({.processors = 1, .max_processors = 2}, [&] {
    // A program that has no thread-locals pays nothing: a task runs on its thread's own state.
    const pthread_t pinned = sinew::spawn({.pinned = true}, pthread_self).join();
    const pthread_t free =
        sinew::spawn([] { return sinew::current_processor() == 0 ? pthread_self() : 0; }).join();
    if (free != 0 && free != pinned && !kHasStaticSanitizer) std::puts("a task has a TLS block");

    void* const plug_in = dlopen(arguments[1], RTLD_NOW);
    if (plug_in == nullptr) return void(std::puts(dlerror()));  // NOLINT(concurrency-mt-unsafe)
    auto* const count =
        reinterpret_cast<int (*)(std::uint64_t)>(dlsym(plug_in, "count_shared_uses"));
    try {
      const int shared = count(sinew::current_task_id());
      if (sinew::detail::this_waiter()->movable) std::puts("the loading task could have moved");
      std::puts(shared == 0 ? "joined, with thread-locals of its own" : "not joined, or shared");
    } catch (const sinew::UsageError& error) {
      std::puts(error.what());
    }
  });
}
