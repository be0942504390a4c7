// Opens device nodes, and reads and writes sysfs attributes, with errors that name the file.
#include <fcntl.h>
#include <sinew/errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <sinew/hal/bus/device_file.hpp>
#include <sinew/hal/text.hpp>
#include <system_error>

namespace sinew::hal {
namespace {

/// The kernel gives an attribute one page.
constexpr std::size_t kLongestAttribute = 4096;

}  // namespace

DeviceFile::DeviceFile(std::string path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC | O_NOCTTY)) {
  if (descriptor_ < 0) fail("cannot open it", errno);
}

DeviceFile::~DeviceFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

int DeviceFile::control(unsigned long request, void* argument, std::string_view what) const {
  const auto result = static_cast<int>(TEMP_FAILURE_RETRY(ioctl(descriptor_, request, argument)));
  if (result < 0) fail(what, errno);
  return result;
}

void DeviceFile::fail(std::string_view what, int error) const {
  throw std::system_error(error, std::generic_category(), path_ + ": " + std::string(what));
}

std::string DeviceFile::read_text() const {
  std::array<char, kLongestAttribute> bytes;
  const auto size = TEMP_FAILURE_RETRY(pread(descriptor_, bytes.data(), bytes.size(), 0));
  if (size < 0) fail("cannot read it", errno);
  const std::string_view text(bytes.data(), static_cast<std::size_t>(size));
  return std::string(text.substr(0, text.find_last_not_of(kBlanks) + 1));
}

void DeviceFile::write_text(std::string_view text) const {
  const auto size = TEMP_FAILURE_RETRY(pwrite(descriptor_, text.data(), text.size(), 0));
  if (std::cmp_equal(size, text.size())) return;
  const int error = size < 0 ? errno : EIO;
  fail("cannot write " + std::string(text), error);
}

std::string read_attribute(const std::string& path) {
  return DeviceFile(path, O_RDONLY).read_text();
}

std::int64_t read_number_attribute(const std::string& path) {
  const std::string text = read_attribute(path);
  if (const auto number = parse_number<std::int64_t>(trim(text))) return *number;
  throw std::system_error(std::make_error_code(std::errc::bad_message),
                          path + ": " + in_quotes(text) + " is not a number");
}

void write_attribute(const std::string& path, std::string_view text) {
  DeviceFile(path, O_WRONLY | O_TRUNC).write_text(text);
}

void write_attribute(const std::string& path, std::int64_t number) {
  write_attribute(path, std::to_string(number));
}

}  // namespace sinew::hal
