#include "mock/testbed.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <umockdev.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <sinew/blocking.hpp>
#include <sinew/coro/tsan.hpp>
#include <sinew/sleep.hpp>
#include <stdexcept>

// ThreadSanitizer does not see GLib's locks.
extern "C" const char* __tsan_default_suppressions() {  // NOLINT: the sanitizer's name
  return "called_from_lib:libglib-2.0.so\ncalled_from_lib:libgobject-2.0.so\n"
         "called_from_lib:libgio-2.0.so\ncalled_from_lib:libumockdev.so\n" SINEW_TSAN_SUPPRESSIONS;
}

// GLib's threads never end, which would cost each test a second's sleep at exit.
extern "C" const char* __tsan_default_options() {  // NOLINT: the sanitizer's name
  return "atexit_sleep_ms=0";
}

namespace sinew::test {
namespace {

/// Only there to end a hang.
constexpr std::chrono::seconds kPatience{60};

/// Guards every Driver, and is held while one is called.
std::mutex drivers_mutex;

void require(bool condition, const std::string& what) {
  if (!condition) throw std::runtime_error("the test bed cannot " + what);
}

std::string environment(const char* name) {
  const char* const value = g_getenv(name);
  return value != nullptr ? value : "";
}

gboolean on_ioctl(UMockdevIoctlBase* /*base*/, UMockdevIoctlClient* client, Driver* driver) {
  const std::lock_guard lock(drivers_mutex);
  g_object_ref(client);  // until it is answered
  Request request(client);
  try {
    driver->ioctl(request);
  } catch (const std::runtime_error&) {  // its caller has been killed
    request.refuse(EFAULT);
  }
  return TRUE;
}

gboolean on_read(UMockdevIoctlBase* /*base*/, UMockdevIoctlClient* client, Driver* driver) {
  const std::lock_guard lock(drivers_mutex);
  const int error = driver->read_error();
  if (error != 0) umockdev_ioctl_client_complete(client, -1, error);
  return error != 0 ? TRUE : FALSE;
}

}  // namespace

unsigned long Request::number() const { return umockdev_ioctl_client_get_request(client_); }

unsigned long Request::value() const {
  unsigned long value = 0;
  std::memcpy(&value, umockdev_ioctl_client_get_arg(client_)->data, sizeof value);
  return value;
}

std::span<std::uint8_t> Request::bytes(std::size_t size) {
  UMockdevIoctlData* const argument = umockdev_ioctl_client_get_arg(client_);
  blocks_.push_back(umockdev_ioctl_data_ref(argument));
  return follow(argument->data, size);
}

std::uint8_t* Request::resolve(const void* pointer, std::size_t size) {
  for (UMockdevIoctlData* const block : blocks_) {
    const std::uintptr_t offset =
        reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(block->data);
    if (std::cmp_greater_equal(offset, block->data_len)) continue;
    UMockdevIoctlData* const target = umockdev_ioctl_data_resolve(block, offset, size, nullptr);
    if (target == nullptr) break;
    return blocks_.emplace_back(target)->data;
  }
  throw std::runtime_error("the caller of an ioctl is gone");
}

void Request::finish(long result, int error) {
  for (UMockdevIoctlData* const block : std::exchange(blocks_, {}))
    umockdev_ioctl_data_unref(block);
  umockdev_ioctl_client_complete(client_, result, error);
  g_object_unref(client_);
}

void Detach::operator()(Driver* driver) const noexcept {
  const std::lock_guard lock(drivers_mutex);
  *driver = {.ioctl = [](Request& request) { request.refuse(ENODEV); }};
}

Testbed::Testbed() : bed_(umockdev_testbed_new()) {
  gchar* const root = umockdev_testbed_get_root_dir(bed_);
  root_ = root;
  g_free(root);
  // This program links the library that redirects its calls. Its children have it preloaded.
  set_environment("LD_PRELOAD", "libumockdev-preload.so.0");
  set_environment("ASAN_OPTIONS", environment("ASAN_OPTIONS") + ":verify_asan_link_order=0");
  set_environment("PATH", root_ + "/bin:" + environment("PATH"));
  write("/sys/mocked", "");
  require(access("/sys/mocked", F_OK) == 0, "redirect this program's calls");
}

Testbed::~Testbed() {
  g_object_unref(bed_);
  const std::lock_guard lock(drivers_mutex);
  drivers_.clear();
  for (const auto& [name, value] : saved_environment_) {
    if (value) {
      g_setenv(name.c_str(), value->c_str(), TRUE);
    } else {
      g_unsetenv(name.c_str());
    }
  }
}

std::string Testbed::real(const std::string& path) const {
  const std::string whole = root_ + path;
  g_mkdir_with_parents(whole.substr(0, whole.rfind('/')).c_str(), S_IRWXU);
  return whole;
}

void Testbed::write(const std::string& path, std::string_view bytes) const {
  const int file = open(real(path).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRWXU);
  require(file >= 0, "make " + path);
  send({file, path}, bytes);
}

std::string Testbed::read(const std::string& path) const {
  const hal::DeviceFile file(open((root_ + path).c_str(), O_RDONLY | O_CLOEXEC), path);
  std::string bytes;
  std::array<char, BUFSIZ> block{};
  for (ssize_t size = 0; (size = ::read(file.get(), block.data(), block.size())) > 0;) {
    bytes.append(block.data(), static_cast<std::size_t>(size));
  }
  return bytes;
}

void Testbed::add_program(const std::string& name, const std::string& body) const {
  write("/bin/" + name, "#!/bin/sh\ncd '" + root_ + "'\n" + body + '\n');
}

hal::DeviceFile Testbed::add_pipe(const std::string& path) const {
  require(mkfifo(real(path).c_str(), S_IRWXU) == 0 || errno == EEXIST, "make " + path);
  return {real(path), O_RDWR};
}

hal::DeviceFile Testbed::add_terminal(const std::string& path) const {
  hal::DeviceFile far_end(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), path);
  std::array<char, 64> name{};
  require(unlockpt(far_end.get()) == 0 && ptsname_r(far_end.get(), name.data(), name.size()) == 0 &&
              symlink(name.data(), real(path).c_str()) == 0,
          "make " + path);
  return far_end;
}

Attachment Testbed::attach(const std::string& path, Driver driver) {
  if (access(real(path).c_str(), F_OK) != 0) write(path, "");
  UMockdevIoctlBase* const base = umockdev_ioctl_base_new();
  Attachment attachment = [&] {
    const std::lock_guard lock(drivers_mutex);
    return Attachment(&drivers_.emplace_back(std::move(driver)));
  }();
  g_signal_connect(base, "handle-ioctl", G_CALLBACK(on_ioctl), attachment.get());
  g_signal_connect(base, "handle-read", G_CALLBACK(on_read), attachment.get());
  const bool attached = umockdev_testbed_attach_ioctl(bed_, path.c_str(), base, nullptr) != FALSE;
  g_object_unref(base);
  require(attached, "take the calls of " + path);
  return attachment;
}

int Testbed::times_open(const std::string& path) const {
  struct stat wanted{};
  require(stat((root_ + path).c_str(), &wanted) == 0, "find " + path);
  const std::unique_ptr<GDir, void (*)(GDir*)> open_files(g_dir_open("/proc/self/fd", 0, nullptr),
                                                          g_dir_close);
  int count = 0;
  while (const char* const number = g_dir_read_name(open_files.get())) {
    struct stat file{};
    if (stat((std::string("/proc/self/fd/") + number).c_str(), &file) != 0) continue;
    if (file.st_dev == wanted.st_dev && file.st_ino == wanted.st_ino) ++count;
  }
  return count;
}

void Testbed::set_environment(const char* name, const std::string& value) {
  if (const char* const before = g_getenv(name)) saved_environment_[name] = before;
  saved_environment_.try_emplace(name);
  g_setenv(name, value.c_str(), TRUE);
}

void send(const hal::DeviceFile& file, std::string_view bytes) {
  require(std::cmp_equal(::write(file.get(), bytes.data(), bytes.size()), bytes.size()),
          "write to " + file.path());
}

std::string receive(const hal::DeviceFile& file, std::size_t size) {
  return blocking([&] {
    std::string bytes(size, '\0');
    for (std::size_t have = 0; have < size;) {
      pollfd ready{file.get(), POLLIN, 0};
      require(poll(&ready, 1, std::chrono::milliseconds(kPatience).count()) > 0,
              "get more from " + file.path() + " than " + bytes.substr(0, have));
      const ssize_t got = ::read(file.get(), &bytes[have], size - have);
      require(got > 0, "read from " + file.path());
      have += static_cast<std::size_t>(got);
    }
    return bytes;
  });
}

}  // namespace sinew::test
