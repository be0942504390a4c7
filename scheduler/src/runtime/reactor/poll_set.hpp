// A *poll set* is the descriptors that one reactor listens to: an edge-triggered epoll instance.
// Any thread may use it.
#pragma once

#include <sys/epoll.h>

#include <cstdint>
#include <span>

#include "platform/unique_fd.hpp"

namespace sinew::detail {

class PollSet {
 public:
  PollSet() : epoll_(or_cannot(epoll_create1(EPOLL_CLOEXEC), "make an epoll set")) {}

  /// Readable while take() has something to give.
  [[nodiscard]] int number() const noexcept { return epoll_.get(); }

  /// Each returns 0 or an error number. Adding and modifying raise an event if the descriptor is
  /// ready now. An event carries `number`, which stays meaningful when a pointer might dangle.
  int add(int number, std::uint32_t events) const noexcept {
    return control(EPOLL_CTL_ADD, number, events);
  }
  int modify(int number, std::uint32_t events) const noexcept {
    return control(EPOLL_CTL_MOD, number, events);
  }
  int remove(int number) const noexcept { return control(EPOLL_CTL_DEL, number, 0); }

  /// Takes pending events, and returns the part of `room` that they fill. `milliseconds` is as for
  /// epoll_wait().
  std::span<epoll_event> take(std::span<epoll_event> room, int milliseconds = 0) const noexcept {
    const int count =
        epoll_wait(number(), room.data(), static_cast<int>(room.size()), milliseconds);
    return room.first(count < 0 ? 0 : static_cast<std::size_t>(count));
  }

 private:
  int control(int action, int number, std::uint32_t events) const noexcept {
    const ErrnoKeeper keeper;
    epoll_event event{};
    event.events = events | EPOLLET;
    event.data.fd = number;
    return epoll_ctl(epoll_.get(), action, number, &event) == 0 ? 0 : errno;
  }

  UniqueFd epoll_;
};

}  // namespace sinew::detail
