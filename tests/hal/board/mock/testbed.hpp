// A made-up /dev and /sys, for this process and its children, on top of umockdev.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <sinew/hal/bus/device_file.hpp>
#include <span>
#include <string>
#include <string_view>

#include "support/eventually.hpp"

struct _UMockdevTestbed;      // NOLINT: umockdev's names
struct _UMockdevIoctlClient;  // NOLINT
struct _UMockdevIoctlData;    // NOLINT

namespace sinew::test {

/// One ioctl() or read() on a mocked node. Its caller is blocked until it is answered, which any
/// thread may do, once. The references that it gives last until then, and changes go to the caller.
class Request {
 public:
  explicit Request(_UMockdevIoctlClient* client) noexcept : client_(client) {}

  /// Tells apart the descriptors that are open on the node.
  [[nodiscard]] const void* opener() const noexcept { return client_; }
  [[nodiscard]] unsigned long number() const;
  /// The argument itself, for an ioctl that takes no pointer.
  [[nodiscard]] unsigned long value() const;
  std::span<std::uint8_t> bytes(std::size_t size);
  template <class T>
  T& argument() {
    return *reinterpret_cast<T*>(bytes(sizeof(T)).data());
  }
  /// Follows a pointer that lies in memory which this request has given.
  template <class T = std::uint8_t, class Pointer>
  std::span<T> follow(const Pointer* pointer, std::size_t count) {
    return {reinterpret_cast<T*>(resolve(static_cast<const void*>(pointer), count * sizeof(T))),
            count};
  }

  void answer(long result = 0) { finish(result, 0); }
  void refuse(int error) { finish(-1, error); }

 private:
  std::uint8_t* resolve(const void* pointer, std::size_t size);
  void finish(long result, int error);

  _UMockdevIoctlClient* client_;
  std::list<_UMockdevIoctlData*> blocks_;
};

struct Driver {
  /// Both are called on umockdev's thread, and must not block it.
  std::function<void(Request&)> ioctl;
  /// Gives an errno with which to fail a read(), or 0 to let it through.
  std::function<int()> read_error = [] { return 0; };
};

struct Detach {
  void operator()(Driver* driver) const noexcept;
};
/// Once this is destroyed its driver is no longer called, and the node's calls fail.
using Attachment = std::unique_ptr<Driver, Detach>;

/// Only one may exist at a time, and it must be made before the threads that use it. All of /sys is
/// redirected; but a path under /dev that is not added here reaches the real one.
class Testbed {
 public:
  Testbed();
  Testbed(const Testbed&) = delete;
  Testbed& operator=(const Testbed&) = delete;
  ~Testbed();

  /// Where a path such as /sys/x or /run/y really lies. Its folder is made if need be.
  [[nodiscard]] std::string real(const std::string& path) const;

  void write(const std::string& path, std::string_view bytes) const;
  /// Empty if there is no such file.
  [[nodiscard]] std::string read(const std::string& path) const;
  /// Adds a shell script to the front of PATH.
  void add_program(const std::string& name, const std::string& body) const;
  /// A named pipe, which keeps records whole as device nodes do. Gives both ends of it.
  [[nodiscard]] hal::DeviceFile add_pipe(const std::string& path) const;
  /// A pseudo-terminal. Gives its far end, whose closing unplugs it.
  [[nodiscard]] hal::DeviceFile add_terminal(const std::string& path) const;
  /// Sends a node's calls to `driver`.
  [[nodiscard]] Attachment attach(const std::string& path, Driver driver);

  /// How many of this process's descriptors refer to the file.
  [[nodiscard]] int times_open(const std::string& path) const;

 private:
  void set_environment(const char* name, const std::string& value);

  _UMockdevTestbed* bed_;
  std::string root_;
  std::list<Driver> drivers_;
  std::map<std::string, std::optional<std::string>> saved_environment_;
};

/// Closes the far end of a pipe or terminal.
inline void unplug(hal::DeviceFile& far_end) { const hal::DeviceFile closing(std::move(far_end)); }
/// Writes all of it.
void send(const hal::DeviceFile& file, std::string_view bytes);
/// Waits for exactly this many bytes.
std::string receive(const hal::DeviceFile& file, std::size_t size);

template <class T>
std::string bytes_of(const T& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

}  // namespace sinew::test
