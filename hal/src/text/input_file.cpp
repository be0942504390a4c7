// Reads and writes whole files, with a limit on size and errors that name the file.
#include <sinew/errno.h>

#include <array>
#include <cstdio>
#include <memory>
#include <sinew/hal/input_file.hpp>
#include <system_error>

namespace sinew::hal {
namespace {

struct Close {
  void operator()(std::FILE* file) const noexcept { std::fclose(file); }
};

[[noreturn]] void refuse(const std::string& path, int error, const char* verb = "read") {
  throw InputError(path + ": cannot " + verb + " it: " + std::generic_category().message(error));
}

}  // namespace

std::string read_input_file(const std::string& path, std::size_t limit_in_mib) {
  const std::unique_ptr<std::FILE, Close> file(std::fopen(path.c_str(), "rbe"));
  if (!file) refuse(path, errno);
  // A pipe has no size to ask for, so the limit is checked while reading.
  std::string bytes;
  std::array<char, BUFSIZ> block{};
  while (std::feof(file.get()) == 0) {
    const std::size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) refuse(path, errno);
    bytes.append(block.data(), count);
    if (bytes.size() > limit_in_mib << 20) {
      throw InputError(path + ": the file is larger than the limit of " +
                       std::to_string(limit_in_mib) + " MiB");
    }
  }
  return bytes;
}

void write_output_file(const std::string& path, std::string_view bytes) {
  std::unique_ptr<std::FILE, Close> file(std::fopen(path.c_str(), "wbe"));
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fclose(file.release()) != 0) {
    refuse(path, errno, "write");
  }
}

}  // namespace sinew::hal
