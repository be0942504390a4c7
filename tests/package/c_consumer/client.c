/* A shared library that blocks, through a fortified read(), and knows nothing of Sinew. */
#include <unistd.h>

char client_read(int fd, size_t size) {
  char bytes[8];
  return read(fd, bytes, size) > 0 ? bytes[0] : '?';
}
