#include "runtime/tls/tls_block.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <array>
#include <sinew/coro/context.hpp>
#include <sinew/coro/features.hpp>

#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#endif

#include "platform/bias.hpp"
#include "platform/modules.hpp"
#include "platform/signals.hpp"
#include "platform/thread.hpp"
#include "platform/thread_activity.hpp"
#include "platform/thread_pointer.hpp"
#include "runtime/observer.hpp"
#include "runtime/tls/set_id_signal.hpp"

namespace sinew::detail {
namespace {

/// Above the kernel's greatest id, which is 2^22, and within the 30 bits that a lock has for one.
constexpr pid_t kFirstId = 1 << 28;
/// For the destructors of thread-locals. Only the pages that they touch take memory.
constexpr std::size_t kDonorStackSize = 256 << 10;

/// All blocks are in one table, and a block's id gives its place. It grows by rows.
using Row = std::array<TlsBlock, 256>;
constexpr std::size_t kRowSize = std::tuple_size_v<Row>;
constinit std::array<std::atomic<Row*>, 4096> rows{};
/// Where the search for an unused place starts. It is only a hint.
constinit std::atomic<std::size_t> first_unused{0};

/// Finds the id in glibc's record of the calling thread, whose layout is private. Other fields may
/// have the same value, but only the right one decides the thread's CPU clock.
pid_t* find_library_id() noexcept {
  constexpr std::size_t kWordsToSearch = 256;  // the record is larger on every CPU
  // The id follows a pointer. The words between are never tried, since the upper half of an address
  // can easily equal an id, and the record would be broken while it was changed.
  constexpr std::size_t kStep = sizeof(void*) / sizeof(pid_t);
  static constinit std::atomic<std::size_t> known_index{0};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): glibc's handle is the record's address
  auto* const record = reinterpret_cast<pid_t*>(pthread_self());
  if (known_index != 0) return record + known_index;

  const auto cpu_clock = [] {
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return clock;
  };
  const pid_t id = gettid();
  const clockid_t real_clock = cpu_clock();
  for (std::size_t index = kStep; index < kWordsToSearch; index += kStep) {
    volatile pid_t& word = record[index];
    if (word != id) continue;
    word = kFirstId;
    const bool is_id = cpu_clock() != real_clock;
    word = id;
    if (is_id) return record + (known_index = index);
  }
  return nullptr;
}

/// The kernel keeps a thread's CPU number in its TLS, for restartable sequences and sched_getcpu().
/// It will not do so for a block, whose users must be told to ask it instead.
void unregister_cpu_number() noexcept {
#if __has_include(<sys/rseq.h>)
  if (__rseq_size == 0) return;
  auto* const area = reinterpret_cast<rseq*>(static_cast<char*>(thread_pointer()) + __rseq_offset);
  constexpr unsigned kLeastRegisteredSize = 32;
  syscall(SYS_rseq, area, std::max(__rseq_size, kLeastRegisteredSize), RSEQ_FLAG_UNREGISTER,
          RSEQ_SIG);
  area->cpu_id = static_cast<std::uint32_t>(RSEQ_CPU_ID_REGISTRATION_FAILED);
#endif
}

}  // namespace

[[gnu::noinline]] TlsAddress TlsAddress::current() noexcept {
  return {.thread_pointer = detail::thread_pointer(), .this_thread = &detail::this_thread()};
}

TlsBlock* TlsBlock::claim_unused() noexcept {
  for (std::size_t index = first_unused; index < rows.size() * kRowSize; ++index) {
    std::atomic<Row*>& row = rows[index / kRowSize];
    if (Row* none = nullptr; row == nullptr) {
      Row* const added = new (std::nothrow) Row;
      if (added == nullptr) return nullptr;
      if (!row.compare_exchange_strong(none, added)) delete added;
    }
    TlsBlock& block = (*row.load())[index % kRowSize];
    if (block.is_in_use_.exchange(true)) continue;
    first_unused = index + 1;
    block.id_ = kFirstId + static_cast<pid_t>(index);
    return &block;
  }
  return nullptr;
}

void TlsBlock::give_up() noexcept {
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
  memory_ = {};
  const auto index = static_cast<std::size_t>(id_ - kFirstId);
  is_in_use_ = false;
  if (index < first_unused) first_unused = index;
}

const TlsBlock* TlsBlock::with_id(pid_t id) noexcept {
  const auto index = static_cast<std::size_t>(id - kFirstId);
  const Row* const row = index / kRowSize < rows.size() ? rows[index / kRowSize].load() : nullptr;
  return row != nullptr ? &(*row)[index % kRowSize] : nullptr;
}

TlsBlock* TlsBlock::start(bool with_exit_hook) noexcept {
  if (!kCanSetThreadPointer || !coro::feature_enabled("tls-blocks")) return nullptr;
  TlsBlock* const block = claim_unused();
  if (block == nullptr) return nullptr;
  block->wants_exit_hook_ = with_exit_hook;
  if (block->start_donor()) return block;
  block->give_up();
  return nullptr;
}

bool TlsBlock::await_donor(Patience patience) noexcept {
  /// Far longer than a donor that has a core ever takes.
  constexpr std::array<long, 2> kCheckPeriod{0, 10'000'000};
  ThreadActivity donor;
  while (donor_state_ == kStarting) {
    if (patience == Patience::none || donor.is_blocked()) return false;
    // The kernel's wake-up at the end of a thread is not of the private kind.
    syscall(SYS_futex, &donor_state_, FUTEX_WAIT, kStarting, &kCheckPeriod, kOwnFutexCall);
    if (patience == Patience::unless_blocked && donor_state_ == kStarting && donor_id_ != 0) {
      donor.update(donor_id_, steady_now());
    }
  }
  return true;
}

bool TlsBlock::start_donor() noexcept {
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t size = (kDonorStackSize + total_tls_bytes()) / page * page + page;
  void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return false;
  madvise(memory, size, MADV_NOHUGEPAGE);
  memory_ = {static_cast<std::byte*>(memory), size};

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, memory, size);
  donor_state_ = kStarting;
  donor_id_ = 0;
  const SignalsBlocked blocked;
  const auto entry = [](void* block) -> void* {
    static_cast<TlsBlock*>(block)->run_donor();
    return nullptr;
  };
  const int error = pthread_create(&donor_, &attributes, entry, this);
  pthread_attr_destroy(&attributes);
  return error == 0;
}

void TlsBlock::run_donor() noexcept {
  address_ = TlsAddress::current();
  donor_id_ = gettid();
  library_id_ = find_library_id();
  unregister_cpu_number();
  if (wants_exit_hook_) observer::tls_block_made();
  if (is_usable()) pose_as(id_);
  if (!is_usable()) {
    donor_state_ = kReady;
    syscall(SYS_futex, &donor_state_, FUTEX_WAKE, 1, nullptr, kOwnFutexCall);
  } else if (coro::detail::sanitized) {
    const Thread::Counted counted;
    donor_state_ = kReady;  // this much is instrumented, for the sake of the fields above
    sleep_until_retired();
  } else if (std::jmp_buf resumption; setjmp(resumption) == 0) {
    resumption_ = &resumption;
    wait_for_set_id_calls();
    // The kernel stores 0, which is kReady, once the thread has left its stack for good.
    syscall(SYS_set_tid_address, &donor_state_);
    syscall(SYS_exit, 0);
  }
  this_thread() = kPlainThread;
}

/// A task is using this thread's state meanwhile, and that includes errno and the sanitizer's.
[[gnu::no_sanitize_thread]] void TlsBlock::sleep_until_retired() noexcept {
  syscall(SYS_futex, &donor_state_, FUTEX_WAKE, 1, nullptr, kOwnFutexCall);
  while (*reinterpret_cast<volatile std::uint32_t*>(&donor_state_) == kReady) {
    syscall(SYS_futex, &donor_state_, FUTEX_WAIT_PRIVATE, kReady, nullptr, kOwnFutexCall);
  }
}

bool TlsBlock::begin_retiring() noexcept {
  // A guard for the destructors. Until now it would only have used up the process's mappings.
  mprotect(memory_.data(), static_cast<std::size_t>(getpagesize()), PROT_NONE);
  if (coro::detail::sanitized) {
    pose_as(donor_id_);
    donor_state_ = kRetiring;
    futex_wake(&donor_state_);
    return true;
  }
  // As pthread_create() gives them. The kernel sets and clears the id, on which a join waits.
  constexpr int kFlags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SYSVSEM | CLONE_SIGHAND |
                         CLONE_THREAD | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
  const auto entry = [](void* resumption) -> int {
    std::longjmp(*static_cast<std::jmp_buf*>(resumption), 1);
  };
  const SignalsBlocked blocked;
  return clone(entry, memory_.data() + kDonorStackSize / 2, kFlags, resumption_, library_id_,
               address_.thread_pointer, library_id_) > 0;
}

bool TlsBlock::finish_retiring(bool wait) noexcept {
  if ((wait ? pthread_join(donor_, nullptr) : pthread_tryjoin_np(donor_, nullptr)) != 0) {
    return false;
  }
  give_up();
  return true;
}

}  // namespace sinew::detail
