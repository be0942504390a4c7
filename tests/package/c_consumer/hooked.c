/* It never calls read() itself, so nothing here makes the linker look for that hook. */
#include <stdio.h>
#include <task.h>
#include <unistd.h>

char client_read(int fd, size_t size);

static int ends[2];

static void answer(void* text) { fdwrite(ends[1], text, 1); }

void taskmain(int argc, char* argv[]) {
  (void)argc, (void)argv;
  if (pipe(ends) != 0) taskexitall(1);
  taskcreate(answer, "x", 32768);
  printf("read %c\n", client_read(ends[0], 1));
}
