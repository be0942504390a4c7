#include "runtime/reactor/uring.hpp"

#include <liburing.h>
#include <poll.h>

#include <sinew/coro/features.hpp>

#include "platform/futex.hpp"
#include "platform/sanitizers.hpp"

namespace sinew::detail {
namespace {

// IORING_FEAT_NO_IOWAIT and IORING_ENTER_NO_IOWAIT. They came with Linux 6.15, and so are not in
// every liburing's headers.
constexpr unsigned kHasNoIowait = 1U << 17;
constexpr unsigned kEnterNoIowait = 1U << 7;

/// The poll of the poll set is the only request that a ring ever holds.
constexpr unsigned kEntries = 1;

}  // namespace

std::unique_ptr<Uring> Uring::make(int poll_set) noexcept {
  // TSan cannot see what happens in a ring. Nor can Valgrind, which also lets no other thread run
  // while one sleeps in a ring.
  if (has_thread_sanitizer() || coro::under_valgrind()) return nullptr;
  if (!coro::feature_enabled("io_uring")) return nullptr;
  std::unique_ptr<io_uring> ring(new (std::nothrow) io_uring);
  constexpr unsigned kFlags =
      IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_TASKRUN_FLAG;
  std::unique_ptr<Uring> made(new (std::nothrow) Uring(poll_set));
  if (!ring || !made || io_uring_queue_init(kEntries, ring.get(), kFlags) != 0) return nullptr;
  made->ring_ = std::move(ring);
  return made;
}

Uring::Uring(int poll_set) noexcept : poll_set_(poll_set) {}

Uring::~Uring() {
  if (ring_) io_uring_queue_exit(ring_.get());
}

void Uring::listen() noexcept {
  if (listening_) return;
  io_uring_prep_poll_add(io_uring_get_sqe(ring_.get()), poll_set_, POLLIN);
  listening_ = io_uring_submit(ring_.get()) == 1;
  broken_ = !listening_;
  reap();
}

bool Uring::is_silent() noexcept {
  if (listening_ && (IO_URING_READ_ONCE(*ring_->sq.kflags) & IORING_SQ_TASKRUN) != 0) {
    const int result = io_uring_get_events(ring_.get());
    reap();
    if (result < 0 && result != -EINTR) {  // it would never hear anything again
      broken_ = true;
      listening_ = false;
    }
  }
  return listening_;
}

bool Uring::can_sleep() const noexcept { return (ring_->features & kHasNoIowait) != 0; }

void Uring::sleep(TimePoint deadline) noexcept {
  __kernel_timespec length{};
  io_uring_getevents_arg limit{};
  if (deadline != TimePoint::max()) {
    const std::int64_t left = std::max(deadline - steady_now(), Duration::zero()).count();
    length = {.tv_sec = left / 1'000'000'000, .tv_nsec = left % 1'000'000'000};
    limit.ts = reinterpret_cast<std::uintptr_t>(&length);
  }
  const int result = io_uring_enter2(static_cast<unsigned>(ring_->ring_fd), 0, 1,
                                     IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG | kEnterNoIowait,
                                     reinterpret_cast<sigset_t*>(&limit), sizeof limit);
  broken_ = result < 0 && result != -ETIME && result != -EINTR;
  reap();
}

void Uring::reap() noexcept {
  io_uring_cqe* completion = nullptr;
  if (io_uring_cq_ready(ring_.get()) == 0 || io_uring_peek_cqe(ring_.get(), &completion) != 0)
    return;
  listening_ = false;
  broken_ = broken_ || completion->res < 0;
  io_uring_cqe_seen(ring_.get(), completion);
}

}  // namespace sinew::detail
