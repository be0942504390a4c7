#include "runtime/reactor/uring.hpp"

#include <liburing.h>
#include <poll.h>

#include <sinew/coro/features.hpp>

#include "platform/futex.hpp"
#include "platform/sanitizers.hpp"

namespace sinew::detail {
namespace {

// Of Linux 6.15, and so not in every liburing's headers.
constexpr unsigned kHasNoIowait = 1U << 17;
constexpr unsigned kEnterNoIowait = 1U << 7;

constexpr std::uint64_t kListener = UINT64_MAX;

}  // namespace

std::unique_ptr<Uring> Uring::make(int poll_set) noexcept {
  // TSan learns from recv() that the sender's work came first, and cannot see a ring's reads.
  // Nor can Valgrind, which also lets no other thread run while one sleeps in a ring.
  if (has_thread_sanitizer() || coro::under_valgrind()) return nullptr;
  if (!coro::feature_enabled("io_uring")) return nullptr;
  std::unique_ptr<io_uring> ring(new (std::nothrow) io_uring);
  constexpr unsigned kFlags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
                              IORING_SETUP_TASKRUN_FLAG | IORING_SETUP_SUBMIT_ALL;
  std::unique_ptr<Uring> made(new (std::nothrow) Uring(poll_set));
  if (!ring || !made || io_uring_queue_init(kLargestBatch, ring.get(), kFlags) != 0) return nullptr;
  made->ring_ = std::move(ring);
  return made;
}

Uring::Uring(int poll_set) noexcept : poll_set_(poll_set) {}

Uring::~Uring() {
  if (ring_) io_uring_queue_exit(ring_.get());
}

void Uring::listen() noexcept {
  if (listening_) return;
  io_uring_sqe* const request = io_uring_get_sqe(ring_.get());
  io_uring_prep_poll_add(request, poll_set_, POLLIN);
  io_uring_sqe_set_data64(request, kListener);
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

void Uring::receive(std::span<Receive> calls) noexcept {
  for (std::size_t index = 0; index < calls.size(); ++index) {
    Receive& call = calls[index];
    call.result = -EAGAIN;
    io_uring_sqe* const request = io_uring_get_sqe(ring_.get());
    io_uring_prep_recv(request, call.number, call.buffer.data(), call.buffer.size(), MSG_DONTWAIT);
    io_uring_sqe_set_data64(request, index);
  }
  const auto submitted = static_cast<std::size_t>(std::max(io_uring_submit(ring_.get()), 0));
  broken_ = submitted != calls.size();
  // They end inside the submission, but nothing promises that, and the buffers are the tasks'.
  for (std::size_t ended = reap(calls); ended < submitted; ended += reap(calls)) {
    io_uring_cqe* unused = nullptr;
    io_uring_wait_cqe(ring_.get(), &unused);
  }
}

std::size_t Uring::reap(std::span<Receive> calls) noexcept {
  std::size_t ended = 0;
  unsigned seen = 0;
  unsigned head = 0;
  const io_uring_cqe* completion = nullptr;
  io_uring_for_each_cqe(ring_.get(), head, completion) {
    ++seen;
    if (completion->user_data == kListener) {
      listening_ = false;
      broken_ = broken_ || completion->res < 0;
    } else {
      calls[static_cast<std::size_t>(completion->user_data)].result = completion->res;
      ++ended;
    }
  }
  io_uring_cq_advance(ring_.get(), seen);
  return ended;
}

}  // namespace sinew::detail
