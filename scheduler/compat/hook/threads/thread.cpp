// Hooks for joining a thread, for yielding, and for a task's questions about "its thread".
#include <pthread.h>
#include <sched.h>
#include <threads.h>

#include <csignal>
#include <sinew/task.hpp>

#include "hook/next.hpp"
#include "hook/threads/allocator.hpp"
#include "hook/threads/c11.hpp"
#include "hook/threads/ownership.hpp"
#include "hook/threads/wait_table.hpp"
#include "platform/signals.hpp"

SINEW_HOOK_ANCHOR(thread);

namespace sinew::hook {
namespace {

constexpr Purpose kJoining{.action = "for the end of a thread"};

/// Any program that has the hooks has this file.
[[gnu::constructor(coro::kLoadFirst)]] void announce_hooks() { detail::hooks_are_linked = true; }

/// Only a blocked thread can learn of another's end, so one is started to make the call. The
/// blocking pool would not do: joins could fill it while the joined threads wait for its work.
template <class Plain>
int join(pthread_t thread, void** result, Plain plain) {
  if (!may_park_for_thread() || pthread_equal(thread, pthread_self()) != 0) return plain();
  if (const int error = pthread_tryjoin_np(thread, result); error != EBUSY) return error;

  struct Call {
    Plain plain;
    int error = 0;
  } call{plain};
  const auto make_call = [](void* context) -> void* {
    static_cast<Call*>(context)->error = static_cast<Call*>(context)->plain();
    wake(context, 1);
    return nullptr;
  };
  Ticket ticket(&call, kJoining);
  pthread_t joiner{};
  const auto start_joiner = [&] {
    const ParkingForbidden forbidden;
    const detail::SignalsBlocked blocked;
    return pthread_create(&joiner, nullptr, make_call, &call) == 0;
  };
  if (!start_joiner()) return plain();
  ticket.wait();
  SINEW_NEXT(pthread_join)(joiner, nullptr);
  return call.error;
}

/// The TLS block of the calling task, if `thread` is what pthread_self() gives there.
[[gnu::always_inline]] inline detail::TlsBlock* own_block(pthread_t thread) noexcept {
  return thread == pthread_self() ? detail::this_thread().tls_block : nullptr;
}

/// For the calls that pass a thread's id to the kernel. Given the calling task, they apply to the
/// thread that is running it.
template <class Plain>
[[gnu::always_inline]] inline int with_real_id(pthread_t thread, Plain plain) noexcept {
  detail::TlsBlock* const block = own_block(thread);
  if (block == nullptr) return plain();
  const ParkingForbidden forbidden;
  block->pose_as(gettid());
  const int error = plain();
  block->pose_as(block->id());
  return error;
}

[[gnu::noinline]] int get_attributes_of_task(pthread_t thread,
                                             pthread_attr_t* attributes) noexcept {
  const int error =
      with_real_id(thread, [=] { return SINEW_NEXT(pthread_getattr_np)(thread, attributes); });
  if (error != 0) return error;
  const coro::Stack& stack = this_task()->stack;
  return pthread_attr_setstack(attributes, stack.bottom(),
                               static_cast<std::size_t>(stack.top() - stack.bottom()));
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists
#define SINEW_TIMED_JOIN_HOOKS(timed, clocked, Time)                                       \
  int timed(pthread_t thread, void** result, const Time* until) {                          \
    return join(thread, result, [=] { return SINEW_NEXT(timed)(thread, result, until); }); \
  }                                                                                        \
  int clocked(pthread_t thread, void** result, clockid_t clock, const Time* until) {       \
    return join(thread, result,                                                            \
                [=] { return SINEW_NEXT(clocked)(thread, result, clock, until); });        \
  }
#define SINEW_REAL_ID_HOOK(name, parameters, arguments)                      \
  int name parameters noexcept {                                             \
    return with_real_id(thread, [&] { return SINEW_NEXT(name) arguments; }); \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

int pthread_join(pthread_t thread, void** result) {
  return join(thread, result, [=] { return SINEW_NEXT(pthread_join)(thread, result); });
}

int thrd_join(thrd_t thread, int* result) {
  void* returned = nullptr;
  const int error = pthread_join(thread, &returned);
  if (result != nullptr) *result = static_cast<int>(reinterpret_cast<std::uintptr_t>(returned));
  return c11_result(error);
}

SINEW_TIMED_JOIN_HOOKS(pthread_timedjoin_np, pthread_clockjoin_np, timespec)
#if SINEW_HOOK_TIME64
SINEW_TIMED_JOIN_HOOKS(__pthread_timedjoin_np64, __pthread_clockjoin_np64, Timespec64)
#endif

/// A loop that yields is waiting for something, which another task may have to do.
int sched_yield() noexcept {
  if (may_park_for_thread() && !may_be_in_malloc(__builtin_return_address(0))) {
    sinew::detail::give_way();
    if (sinew::detail::this_processor()->queue.size() > 0) return 0;
  }
  return SINEW_NEXT(sched_yield)();
}

void thrd_yield() { sched_yield(); }

/// Interpreters and garbage collectors ask this for the bounds of their stack. Sanitizers do too,
/// before they are ready for instrumented code.
[[gnu::no_sanitize_thread, gnu::no_sanitize_address]] int pthread_getattr_np(
    pthread_t thread, pthread_attr_t* attributes) noexcept {
  if (own_block(thread) != nullptr) return get_attributes_of_task(thread, attributes);
  return SINEW_NEXT(pthread_getattr_np)(thread, attributes);
}

SINEW_REAL_ID_HOOK(pthread_getaffinity_np, (pthread_t thread, size_t size, cpu_set_t* set),
                   (thread, size, set))
SINEW_REAL_ID_HOOK(pthread_setaffinity_np, (pthread_t thread, size_t size, const cpu_set_t* set),
                   (thread, size, set))
SINEW_REAL_ID_HOOK(pthread_getschedparam, (pthread_t thread, int* policy, sched_param* parameters),
                   (thread, policy, parameters))
SINEW_REAL_ID_HOOK(pthread_setschedparam,
                   (pthread_t thread, int policy, const sched_param* parameters),
                   (thread, policy, parameters))
SINEW_REAL_ID_HOOK(pthread_setschedprio, (pthread_t thread, int priority), (thread, priority))
SINEW_REAL_ID_HOOK(pthread_getcpuclockid, (pthread_t thread, clockid_t* clock), (thread, clock))
SINEW_REAL_ID_HOOK(pthread_sigqueue, (pthread_t thread, int signal, sigval value),
                   (thread, signal, value))
}
