// Opens a named pipe so that neither opening nor reading depends on its writer being there.
#include <fcntl.h>
#include <sinew/errno.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <sinew/hal/bus/device_file.hpp>
#include <sinew/hal/bus/fifo.hpp>

namespace sinew::hal {
namespace {

int open_pipe(const std::string& path) {
  DeviceFile file(path, (access(path.c_str(), W_OK) == 0 ? O_RDWR : O_RDONLY) | O_NONBLOCK);
  // A shell's `echo > path` leaves an ordinary file if it comes before the mkfifo.
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) {
    file.fail("it is not a FIFO", EINVAL);
  }
  if (termios settings{}; tcgetattr(file.get(), &settings) == 0) {
    cfmakeraw(&settings);
    if (tcsetattr(file.get(), TCSANOW, &settings) != 0) file.fail("cannot set it up", errno);
  }
  return file.release();
}

}  // namespace

Fifo::Fifo(const std::string& path) : Descriptor(open_pipe(path)) {}

}  // namespace sinew::hal
