// The guarded program's side of the Guardian. A supervisor thread starts the guardian's process,
// and restarts it whenever it dies, until `closing_`.
//
// `mutex_` guards the socket, the process id and the requests, and is held across each exchange
// with the process. Only the supervisor thread changes the socket and the id. That thread is also
// the one which the process watches to detect a suspension: it does nothing but wait, so a
// system-call tracer never stops it and causes a false alarm.
#include <fcntl.h>
#include <poll.h>
#include <sinew/errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <sinew/blocking.hpp>
#include <sinew/cancel.hpp>
#include <sinew/coro/features.hpp>
#include <sinew/dump.hpp>
#include <sinew/hal/bus/device_file.hpp>
#include <sinew/hal/bus/guardian.hpp>
#include <sinew/promise.hpp>
#include <sinew/wait_group.hpp>
#include <system_error>
#include <thread>
#include <tuple>
#include <vector>

#include "safety/protocol.hpp"

extern "C" const char sinew_guardian_image;
extern "C" const std::uint32_t sinew_guardian_image_size;

namespace sinew::hal {
namespace {

using safety::kGuardianName;
using safety::StopWrite;

/// The pause between failed attempts to restart the process. It is short, yet no load on a system
/// that is out of memory or of processes.
constexpr std::chrono::milliseconds kRestartPause{100};

void warn(const char* consequence, const std::exception& cause) noexcept {
  std::fprintf(stderr, "sinew: %s: %s\n", consequence, cause.what());
}

[[noreturn]] void fail(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), "the motors' guardian " + what);
}

/// The guardian's executable, as a file in memory.
DeviceFile unpack() {
  // MFD_EXEC, which kernels before 6.3 neither need nor know.
  const unsigned executable = coro::feature_enabled("memfd-exec") ? 0x10 : 0;
  int number = memfd_create(kGuardianName, MFD_CLOEXEC | executable);
  if (number < 0 && errno == EINVAL) number = memfd_create(kGuardianName, MFD_CLOEXEC);
  if (number < 0) fail(errno, "cannot be put in memory");
  DeviceFile file(number, kGuardianName);
  const auto written = write(number, &sinew_guardian_image, sinew_guardian_image_size);
  if (std::cmp_not_equal(written, sinew_guardian_image_size)) fail(ENOMEM, "cannot be unpacked");
  return file;
}

std::string folder_of_this_thread() {
  std::array<char, PATH_MAX> path{};
  if (realpath("/proc/thread-self", path.data()) == nullptr) fail(errno, "needs /proc");
  return path.data();
}

/// Starts the executable, which forks the guardian and exits. So the guardian is not a child of
/// this process.
void launch(int socket) {
  const DeviceFile image = unpack();
  const std::string path = "/proc/self/fd/" + std::to_string(image.get());
  std::string name = kGuardianName;
  std::string guarded = std::to_string(getpid());
  std::string thread = folder_of_this_thread();
  const std::array<char*, 4> arguments{name.data(), guarded.data(), thread.data(), nullptr};

  sigset_t every_signal;
  sigfillset(&every_signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &every_signal);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  pid_t id = 0;
  const int error =
      posix_spawn(&id, path.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) fail(error, "cannot be started");
  TEMP_FAILURE_RETRY(waitpid(id, nullptr, 0));
}

StopWrite make_request(const std::string& path, std::int64_t value, int address, int command) {
  StopWrite request{.value = value, .address = address, .command = command};
  if (path.size() >= request.path.size()) fail(ENAMETOOLONG, "cannot open " + path);
  std::ranges::copy(path, request.path.begin());
  return request;
}

}  // namespace

class Guardian::Supervisor {
 public:
  Supervisor() : thread_([this] { supervise(); }) {}

  ~Supervisor() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
      if (socket_) shutdown(socket_->get(), SHUT_WR);
    }
    const Shield shield;
    supervising_.wait();
    thread_.join();
  }

  /// Call this before anything else. The supervisor thread takes no lock during its first start, so
  /// the destructor could not safely stop it.
  void await_start() {
    const Shield shield;
    started_.get();
  }

  [[nodiscard]] bool is_from_parent_process() const noexcept { return guarded_ != getpid(); }

  void add(const StopWrite& request) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::find(requests_, request) != requests_.end()) return;
    send_request(request);
    requests_.push_back(request);
  }

  pid_t id() const {
    const std::lock_guard lock(mutex_);
    return id_;
  }

 private:
  void start() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      fail(errno, "cannot have a socket");
    }
    socket_.emplace(ends[0], kGuardianName);
    launch(DeviceFile(ends[1], kGuardianName).get());
    id_ = expect_answer("did not start");
    for (const StopWrite& request : requests_) {
      try {
        send_request(request);
      } catch (const std::system_error& error) {
        warn("a motor will not stop after a crash", error);
      }
    }
  }

  void send_request(const StopWrite& request) {
    const std::string failure_text = std::string("cannot use ") + request.path.data();
    if (socket_ && send(socket_->get(), &request, sizeof request, MSG_NOSIGNAL) < 0) {
      fail(errno, failure_text);
    }
    expect_answer(failure_text);
  }

  /// Waits for the process's reply, and returns its id. Throws with `failure_text` if the reply is
  /// an error.
  pid_t expect_answer(const std::string& failure_text) {
    int answer = -EPIPE;
    // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): the lock pairs the replies
    if (socket_) TEMP_FAILURE_RETRY(recv(socket_->get(), &answer, sizeof answer, 0));
    if (answer < 0) fail(-answer, failure_text);
    return answer;
  }

  void supervise() noexcept {
    try {
      start();  // no other thread uses this object yet
      started_.set_value();
      replace_until_closing();
    } catch (const std::exception&) {
      started_.set_error(std::current_exception());
    }
    supervising_.done();
  }

  void replace_until_closing() noexcept {
    for (bool is_failing = false;;) {
      is_failing ? std::this_thread::sleep_for(kRestartPause) : await_hang_up();
      const std::lock_guard lock(mutex_);
      id_ = 0;
      if (closing_) return;
      try {
        start();
        is_failing = false;
      } catch (const std::exception& error) {
        if (!std::exchange(is_failing, true)) warn("motors are unguarded for now", error);
      }
    }
  }

  /// The process holds its end of the socket for as long as it lives.
  void await_hang_up() const noexcept {
    pollfd end{socket_ ? socket_->get() : -1, POLLRDHUP, 0};
    while (poll(&end, 1, -1) <= 0) {
    }
  }

  static void signal_dying(void* supervisor) noexcept {
    const Supervisor& self = *static_cast<const Supervisor*>(supervisor);
    const pid_t guardian = self.id_;
    if (guardian > 0 && !self.is_from_parent_process()) kill(guardian, safety::kDyingSignal);
  }

  mutable std::mutex mutex_;
  std::optional<DeviceFile> socket_;
  const pid_t guarded_ = getpid();
  std::atomic<pid_t> id_{0};
  std::vector<StopWrite> requests_;
  bool closing_ = false;
  Promise<> started_;
  WaitGroup supervising_{1};
  LastResort last_resort_{signal_dying, this};  // a dump or a core file can take seconds
  std::thread thread_;
};

Guardian::Guardian() {
  blocking([this] {
    supervisor_ = std::make_unique<Supervisor>();
    supervisor_->await_start();
  });
}

Guardian::~Guardian() {
  // In the child of a fork the supervisor thread is gone, and the socket is still the parent's. So
  // the object is leaked.
  if (supervisor_->is_from_parent_process()) std::ignore = supervisor_.release();
}

void Guardian::write_smbus_byte(const std::string& bus, int address, std::uint8_t command,
                                std::uint8_t value) {
  if (address == StopWrite::kAttribute) fail(EINVAL, "cannot use " + bus);
  blocking([&] { supervisor_->add(make_request(bus, value, address, command)); });
}

void Guardian::write_attribute(const std::string& path, std::int64_t number) {
  blocking([&] { supervisor_->add(make_request(path, number, StopWrite::kAttribute, 0)); });
}

int Guardian::process_id() const { return supervisor_->id(); }

}  // namespace sinew::hal
