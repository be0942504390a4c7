/* A program that uses names which libtask's header leaves free, and declares its print library. */
#include <errno.h>
#include <stddef.h>

#define buffer 1
#define count 2
#define fd 3
#define first 4
#define format 5
#define next 6
#define port 7
#define size 8
#include <task.h>

int task_print(char* text, ...);
int task_fprint(int to, char* text, ...);
char* task_snprint(char* to, unsigned room, char* text, ...);
char* task_seprint(char* to, char* end, char* text, ...);
char* task_strecpy(char* to, char* end, char* text);

const char* fdreadn(void) { return "own"; }

int chaninit(Channel* channel, int elemsize, int elements) {
  return channel == NULL ? elemsize + elements : 0;
}

void taskmain(int argc, char* argv[]) {
  char text[6];
  Channel* channel = chancreate(sizeof(unsigned long), 1);
  (void)argc;
  (void)argv;
  chansendul(channel, 42);
  task_fprint(1, "%s %d %lud|", fdreadn(), chaninit(NULL, 1, 2), chanrecvul(channel));
  chanfree(channel);
  task_print("%s|", task_snprint(text, sizeof text, "%d%s", -12, "cut off"));
  task_print("%s|", task_seprint(text, text + sizeof text, "%-3x.", 10));
  task_print("%s|", task_strecpy(text, text + 3, "%d..."));
  task_print("%s|", task_snprint(text, 0, "no room"));
  errno = ENOENT;
  task_print("%r|");
  task_print("%d\n", task_print("%1000s", "|"));
}
