// Opening, adopting and closing descriptors.
#include <fcntl.h>
#include <sys/stat.h>

#include <sinew/blocking.hpp>
#include <sinew/descriptor.hpp>

#include "runtime/reactor/descriptor_state.hpp"

namespace sinew {
namespace {

using detail::or_cannot;
using detail::UniqueFd;
using Kind = detail::DescriptorKind;

Kind kind_of(int number) {
  struct stat64 status{};
  or_cannot(fstat64(number, &status), "use descriptor ", std::to_string(number));
  if (S_ISSOCK(status.st_mode)) return Kind::socket;
  if (S_ISFIFO(status.st_mode)) return Kind::pipe;
  if (S_ISBLK(status.st_mode) || S_ISDIR(status.st_mode) || S_ISREG(status.st_mode))
    return Kind::file;
  return Kind::device;
}

detail::DescriptorHandle adopt(UniqueFd number, Kind kind, bool may_block) {
  detail::DescriptorState& state = detail::DescriptorState::of(number.get());
  number.release();
  return {.state = &state, .generation = state.open(), .kind = kind, .may_block = may_block};
}

}  // namespace

bool detail::DescriptorHandle::is_closed() const noexcept {
  return state == nullptr || state->generation() != generation;
}

Descriptor::Descriptor(int number) {
  UniqueFd owned(number);
  const Kind kind = kind_of(number);
  if (kind != Kind::file) {
    or_cannot(fcntl(number, F_SETFL, fcntl(number, F_GETFL) | O_NONBLOCK), "set O_NONBLOCK");
  }
  handle_ = adopt(std::move(owned), kind, false);
}

Descriptor::Descriptor(int number, Kind kind, bool may_block)
    : handle_(adopt(UniqueFd(number), kind, may_block)) {}

Descriptor Descriptor::open(const std::string& path, int flags, unsigned mode) {
  const char* const name = detail::c_string(path);
  const int all_flags = flags | O_NONBLOCK | O_CLOEXEC | O_NOCTTY | O_LARGEFILE;
  return Descriptor(
      blocking([&] { return or_cannot(::open(name, all_flags, mode), "open ", path); }));
}

Descriptor Descriptor::share(int number) {
  const Kind kind = kind_of(number);
  return {or_cannot(fcntl(number, F_DUPFD_CLOEXEC, 0), "duplicate a descriptor"), kind, true};
}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  Descriptor replaced(std::move(other));
  std::swap(handle_, replaced.handle_);
  return *this;
}

Descriptor::~Descriptor() { const UniqueFd closing(release()); }

int Descriptor::release() const noexcept {
  if (!is_open()) return -1;
  // Read now, because a task that retire() wakes may destroy this Descriptor.
  detail::DescriptorState& state = *handle_.state;
  if (Wakeups wakeups; !state.retire(handle_.generation, wakeups)) return -1;
  state.await_calls();
  return state.number();
}

void Descriptor::close() const {
  const int released = release();
  // Linux has closed it even if the call was interrupted.
  if (released >= 0 && ::close(released) != 0 && errno != EINTR) {
    detail::cannot(errno, "close a descriptor");
  }
}

int Descriptor::number() const noexcept {
  return handle_.is_closed() ? -1 : handle_.state->number();
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  or_cannot(pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC), "make a pipe");
  UniqueFd second(ends[1]);
  reader = Descriptor(ends[0], Kind::pipe);
  writer = Descriptor(second.release(), Kind::pipe);
}

}  // namespace sinew
