// Only libtask's later dialect has fdreadn(), so programs for the original write their own. This
// one is not in task.h, and is alone in its object, which the linker takes only if they have none.
#include <task.h>

#include "libtask/descriptor.hpp"

/// Reads `size` bytes, or as many as come before the end.
extern "C" [[gnu::weak]] int fdreadn(int fd, void* buffer, int size) {
  return sinew::libtask::move_all(fdread, fd, buffer, size);
}
