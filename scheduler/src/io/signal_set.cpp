// Delivers signals to SignalSets. Each set has a *slot*, in a list that only ever grows, so that
// the handler can walk it without a lock. In each slot that wants the signal, the handler sets a
// flag and then writes to an eventfd. A set that is being destroyed clears what it wants, and waits
// for running handlers before it closes its eventfd.
#include <pthread.h>
#include <sys/eventfd.h>

#include <array>
#include <atomic>
#include <mutex>
#include <sinew/coro/lasting.hpp>
#include <sinew/errors.hpp>
#include <sinew/signal_set.hpp>

#include "platform/signals.hpp"
#include "platform/spin.hpp"
#include "platform/unique_fd.hpp"

namespace sinew {

struct detail::SignalSlot {
  std::array<std::atomic<bool>, NSIG> wanted{};
  std::array<std::atomic<bool>, NSIG> pending{};
  std::atomic<int> doorbell{-1};  // -1 while the slot is free
  SignalSlot* next = nullptr;
};

namespace {

using detail::SignalSlot;

std::atomic<SignalSlot*> slots{nullptr};
std::atomic<int> handlers_running{0};

std::mutex changing;  // guards the two below, and the taking of slots
std::array<int, NSIG> set_counts{};
std::array<struct sigaction, NSIG> earlier_actions{};

[[gnu::constructor(coro::kLoadThird)]] void prepare_signals_for_forks() {
  pthread_atfork([] { changing.lock(); }, [] { changing.unlock(); },
                 [] {
                   handlers_running = 0;
                   changing.unlock();
                 });
}

void on_signal(int signal) noexcept {
  const detail::ErrnoKeeper keeper;
  const auto index = static_cast<std::size_t>(signal);
  ++handlers_running;
  for (SignalSlot* slot = slots; slot != nullptr; slot = slot->next) {
    if (!slot->wanted[index]) continue;
    slot->pending[index] = true;
    eventfd_write(slot->doorbell, 1);
  }
  --handlers_running;
}

bool can_be_awaited(int signal) noexcept {
  // Returning from a fault's handler would only repeat the fault.
  for (const int other : {SIGKILL, SIGSTOP, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    if (signal == other) return false;
  }
  return signal > 0 && signal < NSIG && sigaction(signal, nullptr, nullptr) == 0;
}

SignalSlot& free_slot() {
  for (SignalSlot* slot = slots; slot != nullptr; slot = slot->next) {
    if (slot->doorbell < 0) return *slot;
  }
  return *(slots = new SignalSlot{.next = slots});
}

}  // namespace

SignalSet::SignalSet(std::initializer_list<int> numbers)
    : doorbell_(detail::or_cannot(eventfd(0, EFD_CLOEXEC), "make a descriptor for signals")) {
  for (const int signal : numbers) {
    if (!can_be_awaited(signal)) {
      throw UsageError("signal " + std::to_string(signal) + " cannot be awaited");
    }
  }
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = detail::restart_after_handlers();

  const std::lock_guard lock(changing);
  slot_ = &free_slot();
  slot_->doorbell = doorbell_.number();
  for (std::atomic<bool>& pending : slot_->pending) pending = false;
  for (const int signal : numbers) {
    const auto index = static_cast<std::size_t>(signal);
    if (!slot_->wanted[index].exchange(true) && set_counts[index]++ == 0) {
      sigaction(signal, &action, &earlier_actions[index]);
    }
  }
}

SignalSet::~SignalSet() {
  const int number = doorbell_.release();  // first, so that nobody is still receiving
  const detail::UniqueFd closing(number);
  const std::lock_guard lock(changing);
  for (std::size_t index = 1; index < NSIG; ++index) {
    if (slot_->wanted[index].exchange(false) && --set_counts[index] == 0) {
      sigaction(static_cast<int>(index), &earlier_actions[index], nullptr);
    }
  }
  for (detail::Backoff backoff; handlers_running > 0;) backoff.pause();
  slot_->doorbell = -1;
}

/// Each write to the eventfd raises an event, so it need not be read; and a forked child, which
/// shares it, must not read it.
bool SignalSet::Receiving::perform(int /*number*/) {
  for (signal_ = 1; signal_ < NSIG; ++signal_) {
    std::atomic<bool>& pending = slot_->pending[static_cast<std::size_t>(signal_)];
    if (pending && pending.exchange(false)) return true;
  }
  return false;
}

}  // namespace sinew
