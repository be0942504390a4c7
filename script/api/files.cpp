// Resolves a program's file names, and reads and writes the files. In a sandbox a name has up to
// three meanings:
//
//   1. Where it leads from the script folder, if that is within an allowed folder.
//   2. Its place in the output folder, which stands for the root of the file system.
//   3. For reading alone, where it leads from the script folder, if that is within this folder.
//
// "Within" is decided after symbolic links have been followed. A program cannot create links, so
// none can appear between that check and the use.
#include "api/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <filesystem>
#include <sinew/blocking.hpp>
#include <sinew/descriptor.hpp>

#include "api/caller.hpp"

namespace sinew::api {
namespace {

using Path = std::filesystem::path;
using script::Sandbox;

constexpr std::string_view kRobotScriptFolder = "/home/root/trik/scripts/";
/// What an empty file or a folder takes on a disk. Each one that is created is charged this much.
constexpr std::size_t kBlockSize = 4096;

[[noreturn]] void throw_file_error(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

template <class Work>
auto on_disk(Work work) {
  return time_is_virtual() ? work() : blocking(work);
}

std::string_view without_robot_script_folder(std::string_view name) {
  return name.starts_with(kRobotScriptFolder) ? name.substr(kRobotScriptFolder.size()) : name;
}

/// Returns `path` with symbolic links resolved, if the result lies in `folder`.
std::optional<Path> within(const Path& folder, const Path& path) {
  const auto resolve = [](const Path& given) {
    std::error_code error;
    // Links are followed only as far as the path exists, so `none/../link` must be tidied first.
    return weakly_canonical(absolute(given, error).lexically_normal(), error);
  };
  Path resolved = resolve(path);
  const Path inner = resolved.lexically_relative(resolve(folder));
  if (inner.empty() || *inner.begin() == "..") return std::nullopt;
  return resolved;
}

std::optional<Path> in_allowed_folder(const Sandbox& sandbox, std::string_view name) {
  const Path path = Path(sandbox.script_folder) / without_robot_script_folder(name);
  for (const std::string& folder : sandbox.allowed_folders) {
    if (std::optional<Path> found = within(folder, path)) return found;
  }
  return std::nullopt;
}

std::optional<Path> in_output_folder(const Sandbox& sandbox, std::string_view name) {
  const Path rooted = (Path("/") / without_robot_script_folder(name)).lexically_normal();
  return within(sandbox.output_folder, sandbox.output_folder / rooted.relative_path());
}

std::optional<Path> in_script_folder(const Sandbox& sandbox, std::string_view name) {
  return within(sandbox.script_folder,
                Path(sandbox.script_folder) / without_robot_script_folder(name));
}

bool is_name(const std::string& name) {
  return !name.empty() && name.size() < PATH_MAX && name.find('\0') == std::string::npos;
}

Path place_to_write(const Sandbox& sandbox, const std::string& name, const std::string& what) {
  if (!is_name(name)) throw_file_error(ENOENT, what);
  if (sandbox.allow_all_files) return name;
  std::optional<Path> path = in_allowed_folder(sandbox, name);
  if (!path) path = in_output_folder(sandbox, name);
  if (!path) throw_file_error(EACCES, what);
  return *path;
}

/// An open file. Opening never waits, even for a pipe.
class OpenFile {
 public:
  OpenFile(const Path& path, int flags, const std::string& what)
      : number_(open(path.c_str(), flags | O_NONBLOCK | O_CLOEXEC | O_NOCTTY, 0666)) {
    if (number_ < 0) throw_file_error(errno, what);
  }
  OpenFile(OpenFile&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  OpenFile& operator=(OpenFile&&) = delete;
  ~OpenFile() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int number() const noexcept { return number_; }
  /// Whether it is a pipe or a device, on which a read or write may wait for ever. The task itself
  /// must do that I/O, so that a stop can cancel it.
  [[nodiscard]] bool is_stream() const noexcept {
    struct stat status{};
    return fstat(number_, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
  }
  [[nodiscard]] Descriptor as_stream() { return Descriptor(std::exchange(number_, -1)); }

 private:
  int number_;
};

template <class ReadSome>
void read_to_end(ReadSome read_some, std::string& bytes, std::size_t limit,
                 const std::string& what) {
  std::array<char, 4 * kBlockSize> block{};
  while (const auto count = static_cast<std::ptrdiff_t>(read_some(block))) {
    if (count < 0) throw_file_error(errno, what);
    if (bytes.append(block.data(), static_cast<std::size_t>(count)).size() > limit) {
      throw_file_error(EFBIG, what);
    }
  }
}

}  // namespace

Files& Files::of(Caller& caller) {
  caller.charge_turn();
  ProgramState& program = caller.program();
  return program.state<Files>(caller.thread().options().sandbox, program.settings.file);
}

Files::Files(Sandbox sandbox, const std::string& file) : sandbox_(std::move(sandbox)) {
  std::string& folder = sandbox_.script_folder;
  // A program that is piped in has no folder, and /dev is not one to read from.
  if (folder.empty() && !file.starts_with("/dev/")) folder = Path(file).parent_path();
  if (folder.empty()) folder += '.';
  if (sandbox_.output_folder.empty()) sandbox_.output_folder += '.';
}

std::optional<std::string> Files::find(const std::string& name) const {
  if (!is_name(name)) return std::nullopt;
  return on_disk([&]() -> std::optional<std::string> {
    std::error_code error;
    if (sandbox_.allow_all_files) {
      return std::filesystem::exists(name, error) ? std::optional(name) : std::nullopt;
    }
    for (const auto place : {in_allowed_folder, in_output_folder, in_script_folder}) {
      const std::optional<Path> path = place(sandbox_, name);
      if (path && exists(*path, error)) return path->string();
    }
    return std::nullopt;
  });
}

std::optional<std::string> Files::find_library(const std::string& name) const {
  if (!sandbox_.allow_all_files || !is_name(name)) return find(name);
  return find(Path(sandbox_.script_folder) / without_robot_script_folder(name));
}

std::string Files::read(const std::string& path, std::size_t limit) {
  const std::string what = "cannot read " + path;
  std::string bytes;
  std::optional<OpenFile> stream = on_disk([&]() -> std::optional<OpenFile> {
    OpenFile file(path, O_RDONLY, what);
    if (file.is_stream()) return file;
    read_to_end([&](auto& block) { return ::read(file.number(), block.data(), block.size()); },
                bytes, limit, what);
    return std::nullopt;
  });
  if (stream) {
    read_to_end([from = stream->as_stream()](auto& block) { return from.read(block); }, bytes,
                limit, what);
  }
  return bytes;
}

void Files::append(const std::string& name, std::string_view bytes) {
  const std::string what = "cannot write " + name;
  const bool confined = !sandbox_.allow_all_files;
  if (confined) charge(bytes.size(), what);
  std::size_t made = 0;
  // New folders stay even if the file cannot be created, so they are charged in any case.
  const auto pay = [this](const std::size_t* count) { written_ += *count * kBlockSize; };
  const std::unique_ptr<const std::size_t, decltype(pay)> paid_in_any_case(&made, pay);
  std::optional<OpenFile> stream = on_disk([&]() -> std::optional<OpenFile> {
    const Path path = place_to_write(sandbox_, name, what);
    if (std::error_code error; confined) {
      for (Path part = path; !exists(part, error) && !error; part = part.parent_path()) ++made;
      if (made > 1) create_directories(path.parent_path(), error);
    }
    // within() cannot resolve a dangling link, so open() must refuse to follow one.
    OpenFile file(path, O_WRONLY | O_APPEND | O_CREAT | (confined ? O_NOFOLLOW : 0), what);
    if (file.is_stream()) return file;
    while (!bytes.empty()) {
      const ssize_t count = write(file.number(), bytes.data(), bytes.size());
      if (count <= 0) throw_file_error(count < 0 ? errno : EIO, what);
      bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return std::nullopt;
  });
  if (stream) stream->as_stream().write(bytes);
}

void Files::remove(const std::string& name) const {
  const std::string what = "cannot remove " + name;
  on_disk([&] {
    if (unlink(place_to_write(sandbox_, name, what).c_str()) != 0 && errno != ENOENT) {
      throw_file_error(errno, what);
    }
  });
}

void Files::charge(std::size_t bytes, const std::string& what) {
  if (written_ + bytes > sandbox_.output_limit) {
    throw std::length_error(what + ": the program has written too much; the limit is " +
                            std::to_string(sandbox_.output_limit) + " bytes");
  }
  written_ += bytes;
}

}  // namespace sinew::api
