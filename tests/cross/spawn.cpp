// Under qemu-user a child process is the host's to start, and the host cannot run what was built
// for the emulated processor. Linked into each program of the tests, this puts the emulator in
// front of such a child, whether a test starts it or Sinew does.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <unistd.h>

#include <string>
#include <vector>

namespace {

/// The ELF number of the processor that a file is for; 0 for a script or a missing file.
unsigned machine_of(const char* path) {
  ElfW(Ehdr) header{};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const bool is_whole = read(file, &header, sizeof header) == sizeof header;
  close(file);
  return is_whole && header.e_ident[EI_MAG0] == ELFMAG0 ? header.e_machine : 0;
}

int spawn(const char* function, pid_t* id, const char* path,
          const posix_spawn_file_actions_t* actions, const posix_spawnattr_t* attributes,
          char* const* arguments, char* const* environment) {
  auto* const real = reinterpret_cast<decltype(&posix_spawn)>(dlsym(RTLD_NEXT, function));
  if (machine_of(path) != machine_of("/proc/self/exe")) {
    return real(id, path, actions, attributes, arguments, environment);
  }

  // A descriptor that closes on exec would be gone by the time that the emulator opens it.
  const std::string descriptors = "/proc/self/fd/";
  const int kept = std::string_view(path).starts_with(descriptors) ? open(path, O_RDONLY) : -1;
  const std::string program = kept < 0 ? path : descriptors + std::to_string(kept);

  std::vector<const char*> command{SINEW_EMULATOR, "-0", *arguments, program.c_str()};
  while (*arguments != nullptr) command.push_back(*++arguments);
  const int error =
      real(id, command[0], actions, attributes, const_cast<char**>(command.data()), environment);
  if (kept >= 0) close(kept);
  return error;
}

}  // namespace

int posix_spawn(pid_t* id, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const* arguments,
                char* const* environment) {
  return spawn("posix_spawn", id, path, actions, attributes, arguments, environment);
}

int posix_spawnp(pid_t* id, const char* path, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const* arguments,
                 char* const* environment) {
  return spawn("posix_spawnp", id, path, actions, attributes, arguments, environment);
}
