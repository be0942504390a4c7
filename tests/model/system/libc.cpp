// The part of the C library that has threads in it, or state that would outlast an execution. This
// file is instrumented, so its atomics order memory as the real functions do.
#include <cxxabi.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "model.hpp"

namespace model {
namespace {

/// Each of these takes an object whose first int is 0 while it is free.
bool try_lock(void* object) noexcept {
  return std::atomic_ref(*static_cast<int*>(object)).exchange(1, std::memory_order_acquire) == 0;
}
void lock(void* object) noexcept {
  while (!try_lock(object)) block(object, kNever);
}
void unlock(void* object) noexcept {
  std::atomic_ref(*static_cast<int*>(object)).store(0, std::memory_order_release);
  unblock(object);
}

/// The second half of a static variable's guard. Compiled code itself reads the first byte.
void* lock_of(__cxxabiv1::__guard* guard) noexcept { return reinterpret_cast<int*>(guard) + 1; }
std::atomic_ref<char> flag_of(__cxxabiv1::__guard* guard) noexcept {
  return std::atomic_ref(*reinterpret_cast<char*>(guard));
}

struct Pthread {
  int running;  // a lock, which the thread holds for its whole life
  void* (*entry)(void*);
  void* argument;
};

constexpr std::size_t kKeys = 4;
constinit std::array<void (*)(void*), kKeys> destructors{};
constinit std::atomic<pthread_key_t> key_count{0};
constinit thread_local std::array<void*, kKeys> specifics{};
constinit thread_local Pthread* this_pthread = nullptr;

void run_pthread(void* context) {
  this_pthread = static_cast<Pthread*>(context);
  this_pthread->entry(this_pthread->argument);
  for (std::size_t key = 0; key < kKeys; ++key) {
    if (void* const value = std::exchange(specifics[key], nullptr)) destructors[key](value);
  }
  unlock(this_pthread);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

char __libc_single_threaded = 0;

void* malloc(std::size_t size) noexcept { return allocate(size, alignof(std::max_align_t)); }
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  unblock(&kAlignedAllocation);
  return allocate(size, alignment);
}
void free(void* memory) noexcept { deallocate(memory); }

/// Only SINEW_DISABLE has a value, whatever the real environment holds.
char* getenv(const char* name) noexcept {
  static std::array disabled = std::to_array("crash-dumps");
  return std::strcmp(name, "SINEW_DISABLE") == 0 ? disabled.data() : nullptr;
}

int __cxa_atexit(void (* /*handler*/)(void*), void* /*argument*/, void* /*library*/) noexcept {
  return 0;
}
int pthread_atfork(void (* /*before*/)(), void (* /*parent*/)(), void (* /*child*/)()) noexcept {
  return 0;
}

int pthread_create(pthread_t* handle, const pthread_attr_t* /*attributes*/, void* (*entry)(void*),
                   void* argument) noexcept {
  void* const memory = allocate(sizeof(Pthread), alignof(Pthread));
  auto* const thread = new (memory) Pthread{.running = 1, .entry = entry, .argument = argument};
  *handle = reinterpret_cast<pthread_t>(thread);
  return start_thread(run_pthread, thread) ? 0 : EAGAIN;
}
int pthread_join(pthread_t handle, void** /*result*/) {
  lock(reinterpret_cast<Pthread*>(handle));  // NOLINT(performance-no-int-to-ptr)
  return 0;
}
int pthread_detach(pthread_t /*handle*/) noexcept { return 0; }
pthread_t pthread_self() noexcept { return reinterpret_cast<pthread_t>(this_pthread); }
int pthread_setname_np(pthread_t /*handle*/, const char* /*name*/) noexcept { return 0; }

int pthread_key_create(pthread_key_t* key, void (*destructor)(void*)) noexcept {
  *key = key_count.fetch_add(1, std::memory_order_relaxed);
  destructors.at(*key) = destructor;
  return 0;
}
int pthread_setspecific(pthread_key_t key, const void* value) noexcept {
  specifics.at(key) = const_cast<void*>(value);
  return 0;
}
void* pthread_getspecific(pthread_key_t key) noexcept { return specifics.at(key); }

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept { return lock(mutex), 0; }
int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept { return try_lock(mutex) ? 0 : EBUSY; }
int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept { return unlock(mutex), 0; }

int pthread_once(pthread_once_t* once, void (*function)()) {
  constexpr int kBegun = 1;
  constexpr int kDone = 2;
  const std::atomic_ref state(*once);
  if (int unbegun = 0; state.compare_exchange_strong(unbegun, kBegun, std::memory_order_acquire)) {
    function();
    state.store(kDone, std::memory_order_release);
    unblock(once);
  }
  // An update, since a load might be stale.
  while (state.fetch_add(0, std::memory_order_acquire) != kDone) block(once, kNever);
  return 0;
}

}  // extern "C"
}  // namespace model

extern "C" int __cxxabiv1::__cxa_guard_acquire(__guard* guard) {
  model::lock(model::lock_of(guard));
  if (model::flag_of(guard).load(std::memory_order_relaxed) == 0) return 1;
  model::unlock(model::lock_of(guard));
  return 0;
}
extern "C" void __cxxabiv1::__cxa_guard_release(__guard* guard) noexcept {
  model::flag_of(guard).store(1, std::memory_order_release);
  model::unlock(model::lock_of(guard));
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
