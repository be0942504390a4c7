// Waiting until a descriptor is ready, for calls that the program or a C library makes itself.
#pragma once

#include <sinew/detail/descriptor_wait.hpp>

namespace sinew {

/// POLLIN and POLLOUT.
inline constexpr short kReadable = 1;
inline constexpr short kWritable = 4;

/// Completes when poll() would report one of `events`, an error or a hang-up, and gives what poll()
/// gives. That is POLLNVAL if the descriptor is closed or forgotten, before or during the wait.
class [[nodiscard]] Ready final : public detail::DescriptorWait {
 public:
  /// The descriptor stays the caller's, and keeps its flags.
  Ready(int number, short events);
  Ready(detail::DescriptorHandle handle, short events) noexcept;

  bool attempt() override;
  short result() const noexcept { return found_; }

 private:
  short found_ = 0;
};

inline Ready readable(int number) { return {number, kReadable}; }
inline Ready writable(int number) { return {number, kWritable}; }

/// A Ready without its two calls of poll(), for a loop around a call that has just given EAGAIN. It
/// always parks, and may complete although the descriptor is not ready. Gives false if the
/// descriptor is closed or forgotten.
class [[nodiscard]] MaybeReady final : public detail::DescriptorWait {
 public:
  MaybeReady(int number, short events);

  bool attempt() override;
  bool result() const noexcept;
};

/// Call this before closing a descriptor that may be awaited by its number, or its waiters sleep on
/// until the number is awaited again. A Descriptor does it by itself, and so does close() with
/// sinew::hook. It takes no lock if the number is not in use by Sinew, and keeps errno.
void forget_descriptor(int number) noexcept;

}  // namespace sinew
