// Under qemu-user a child process is the host's to start, and the host cannot run what was built
// for the emulated processor. Linked into each program of the tests, this puts the emulator in
// front of such a child, whether a test starts it or Sinew does. The `sinew` program is tested as
// it is shipped, so it gets this file as a preloaded library instead.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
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

bool is_emulated(const char* path) { return machine_of(path) == machine_of("/proc/self/exe"); }

/// The words that make the host run an emulated program, which gets `name` as its argv[0].
std::vector<const char*> words_to_run(const char* program, const char* name) {
  if (!std::string_view(program).ends_with("/sinew")) return {SINEW_EMULATOR, "-0", name, program};
  // LD_PRELOAD would also reach the host's programs that it starts.
  return {SINEW_EMULATOR, SINEW_LOADER, "--preload", SINEW_PRELOAD, "--argv0", name, program};
}

int spawn(const char* function, pid_t* id, const char* path,
          const posix_spawn_file_actions_t* actions, const posix_spawnattr_t* attributes,
          char* const* arguments, char* const* environment) {
  auto* const real = reinterpret_cast<decltype(&posix_spawn)>(dlsym(RTLD_NEXT, function));
  const auto start = [&](const char* file, std::vector<const char*> command, char* const* rest) {
    while (*rest != nullptr) command.push_back(*rest++);
    command.push_back(nullptr);
    return real(id, file, actions, attributes, const_cast<char**>(command.data()), environment);
  };

  if (!is_emulated(path)) {
    // A command such as `sh -c 'exec "$@"' NAME PROGRAM` passes the program on.
    std::vector<const char*> command;
    while (*arguments != nullptr && !std::string_view(*arguments).ends_with("/bin/sinew")) {
      command.push_back(*arguments++);
    }
    if (*arguments == nullptr) return start(path, command, arguments);
    std::ranges::copy(words_to_run(*arguments, *arguments), std::back_inserter(command));
    return start(path, command, arguments + 1);
  }

  // `sinew` runs under the loader, which is therefore what it finds at /proc/self/exe.
  if (std::string_view(path).find("/ld-linux") != std::string_view::npos) {
    path =
        reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  }

  // A descriptor that closes on exec would be gone by the time that the emulator opens it.
  const std::string descriptors = "/proc/self/fd/";
  const int kept = std::string_view(path).starts_with(descriptors) ? open(path, O_RDONLY) : -1;
  const std::string program = kept < 0 ? path : descriptors + std::to_string(kept);

  const std::vector<const char*> command = words_to_run(program.c_str(), *arguments);
  const int error = start(command[0], command, arguments + 1);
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
