// The kernel keeps credentials for each thread. So glibc's setuid() marks its record of every
// thread, and signals each marked one again and again until the handler has made the system call
// and cleared the mark. A handler that runs on a task's TLS block clears the block's mark, and
// never that of the processor's own thread. The wrapper here gives each of the two its turn.
#include "runtime/tls/set_id_signal.hpp"

#include <csignal>
#include <mutex>

#include "platform/thread_pointer.hpp"
#include "runtime/processor/processor.hpp"

namespace sinew::detail {
namespace {

/// glibc's SIGSETXID, for which its sigaction() refuses to work.
constexpr int kSetIdSignal = __SIGRTMIN + 1;

using InfoHandler = void (*)(int, siginfo_t*, void*);

/// The kernel's struct sigaction, which is laid out alike on the CPUs that have TLS blocks.
struct KernelAction {
  InfoHandler handler;
  unsigned long flags;
  void (*restorer)();
  std::array<std::uint32_t, 2> mask;
};

constinit InfoHandler library_handler = nullptr;

[[gnu::no_sanitize_thread]] void on_set_id(int signal, siginfo_t* info, void* context) noexcept {
  Processor* const processor = this_processor();
  void* const interrupted = thread_pointer();
  if (processor != nullptr && ++processor->thread.set_id_signals % 2 != 0) {
    set_thread_pointer(processor->thread.os_thread_pointer);
  }
  library_handler(signal, info, context);
  set_thread_pointer(interrupted);
}

}  // namespace

// Such a call holds the lock of glibc's cache of stacks throughout. The cheapest way to take that
// lock is to ask for a thread whose stack cannot be mapped.
void wait_for_set_id_calls() noexcept {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, SIZE_MAX - (16 << 20));
  pthread_t thread{};
  const auto do_nothing = [](void* argument) { return argument; };
  if (pthread_create(&thread, &attributes, do_nothing, nullptr) == 0) pthread_detach(thread);
  pthread_attr_destroy(&attributes);
}

void wrap_set_id_handler() noexcept {
  static constinit std::once_flag once;
  std::call_once(once, [] {
    KernelAction action{};
    syscall(SYS_rt_sigaction, kSetIdSignal, nullptr, &action, sizeof action.mask);
    if ((action.flags & SA_SIGINFO) == 0 || action.handler == on_set_id) return;
    library_handler = std::exchange(action.handler, on_set_id);
    syscall(SYS_rt_sigaction, kSetIdSignal, &action, nullptr, sizeof action.mask);
  });
}

}  // namespace sinew::detail
