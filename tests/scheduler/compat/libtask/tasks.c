#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scenario.h"

static void note_twice(void* text) {
  note(text);
  taskyield();
  note(text);
}

static void exit_with(void* status) { taskexit((int)(intptr_t)status); }
static void do_nothing(void* unused) { (void)unused; }

static void sleep_for_good(void* is_system) {
  static Rendez never;
  if (is_system) tasksystem();
  tasksleep(&never);
}

SCENARIO(TasksTakeTurnsInOrderAndCreatingDoesNotSwitch) {
  CHECK(taskid() == 1 && !anyready() && taskyield() == 0);
  CHECK(taskcreate(note_twice, "a", STACK) == 2);
  CHECK(taskcreate(note_twice, "b", 0) == 3);
  CHECK(taskcreate(note_twice, "c", 4 << 20) == 4);
  note("m");
  CHECK(anyready() && taskyield() == 3);
  note("m");
  CHECK(anyready() && taskyield() == 3);
  CHECK(!anyready() && taskyield() == 0);
  CHECK_TRACE("mabcmabc");
}

static long turns_taken;

static void keep_turn(void* place) {
  for (;; taskyield()) CHECK(turns_taken++ % 3 == (intptr_t)place);
}

SCENARIO(TheOrderHoldsForManyTurns) {
  intptr_t place;
  for (place = 0; place < 3; ++place) taskcreate(keep_turn, (void*)place, STACK);
  while (turns_taken < 30000) CHECK(taskyield() == 3);
}

SCENARIO(TasksRunOnTheMainThreadAndOwnNoDescriptor) {
  const int lowest = dup(0);
  taskdelay(1);
  CHECK(syscall(SYS_gettid) == getpid());
  CHECK(dup(0) == lowest + 1);
}

static void keep_data(void* value) {
  CHECK(*taskdata() == NULL && *taskgetname() == '\0' && *taskgetstate() == '\0');
  *taskdata() = value;
  taskname("%s", value);
  errno = *(char*)value;
  taskyield();
  CHECK(errno == *(char*)value);
  note(*taskdata());
  note(taskgetname());
}

SCENARIO(EachTaskHasItsOwnDataNameAndErrno) {
  int round;
  for (round = 0; round < 2; ++round) {
    taskcreate(keep_data, "a", STACK);
    taskcreate(keep_data, "b", STACK);
    settle();
    CHECK_TRACE("aabb");
  }
}

static void descend(int depth) {
  if (depth == 0) taskexit(0);
  if (depth > 0) descend(depth - 1);
  note("unwound");
}

static void exit_from_deep(void* unused) {
  (void)unused;
  descend(50);
}

SCENARIO(ExitFromDeepCallsLeavesTheStackWhole) {
  int count;
  for (count = 0; count < 2000; ++count) taskcreate(exit_from_deep, NULL, STACK);
  CHECK(taskyield() == 2000);
  CHECK_TRACE("");
}

static int sleepers_left;

static void delay_then_count(void* length) {
  CHECK(taskdelay((unsigned)(intptr_t)length) >= (uintptr_t)length);
  note((intptr_t)length == 1 ? "short " : "long");
  --sleepers_left;
}

SCENARIO(DelaysEndInOrderThoughATaskKeepsYielding) {
  sleepers_left = 2;
  taskcreate(delay_then_count, (void*)1, STACK);
  taskcreate(delay_then_count, (void*)20, STACK);
  while (sleepers_left > 0) taskyield();
  CHECK_TRACE("short long");
}

SCENARIO(TheFirstDelayCountsAsAnotherTask) {
  taskcreate(note_twice, "a", STACK);
  taskdelay(0);
  CHECK_TRACE("a");
  CHECK(taskyield() == 2 && taskyield() == 1 && anyready());
  CHECK(taskcreate(do_nothing, NULL, STACK) == 4);
}

#define CHECK_NAME(expected, ...) \
  (taskname(__VA_ARGS__), note(taskgetname()), CHECK_TRACE(expected))

SCENARIO(NamesAreFormattedInLibtasksWay) {
  char long_text[1000] = {0};
  CHECK(strcmp(taskgetname(), "taskmain") == 0);
  CHECK_NAME("taskmain 2", "%s %d", taskgetname(), 2);
  CHECK_NAME("-5 4294967291 0xff 017 0 z", "%d %ud %x %o %o %c", -5, -5, 255, 15, 0, 'z');
  CHECK_NAME("-9223372036854775808 7", "%lld %lud", -9223372036854775807LL - 1, 7UL);
  CHECK_NAME("[   42|ab   ] 0x10", "[%5d|%-5s] %p", 42, "ab", (void*)16);
  CHECK_NAME("3 of 4 100%", "%u of %lu 100%%", 3U, 4UL);
  CHECK_NAME("1 %f %s", "%d %f %s", 1, 2.5, "unread");
  CHECK_NAME("ends with %", "ends with %");
  errno = ENOENT;
  CHECK_NAME("No such file or directory", "%r");
  memset(long_text, 'x', sizeof long_text - 1);
  taskstate("%s%99999999999999999999d", long_text, 1);
  CHECK(strlen(taskgetstate()) == 255);
  taskyield();
  CHECK(strcmp(taskgetstate(), "yield") == 0);
}

SCENARIO(AnyFormatStaysWithinItsBuffer) {
  static const char alphabet[] = "%%%-0199lurq z";
  char format[24] = {0};
  unsigned seed = 1;
  int round;
  size_t index;
  for (round = 0; round < 5000; ++round) {
    for (index = 0; index < sizeof format - 1; ++index) {
      format[index] = alphabet[rand_r(&seed) % (sizeof alphabet - 1)];
    }
    taskname(format, 0LL, 1LL, 2LL, 3LL, 4LL, 5LL, 6LL, 7LL, 8LL, 9LL, 10LL, 11LL);
    CHECK(strlen(taskgetname()) <= 255);
  }
}

static void use_most_of_a_megabyte(void* unused) {
  volatile char frame[900 << 10];
  (void)unused;
  frame[0] = 1;
  needstack(50 << 10);
  note(frame[0] ? "fits " : "");
}

SCENARIO(StacksHaveTheSizeAskedFor) {
  use_most_of_a_megabyte(NULL);
  taskcreate(use_most_of_a_megabyte, NULL, 1 << 20);
  taskyield();
  CHECK_TRACE("fits fits ");
}

ENDING(TheLastTaskToEndGivesTheStatus) {
  taskcreate(exit_with, (void*)3, STACK);
  taskcreate(exit_with, (void*)7, STACK);
  taskexit(5);
}

ENDING(ALaterReturnResetsTheStatus) {
  taskcreate(do_nothing, NULL, STACK);
  taskexit(5);
}

static void say_goodbye(void) { printf("goodbye\n"); }

ENDING(ExitAllRunsExitHandlersAndNoOtherTask) {
  atexit(say_goodbye);
  taskcreate(exit_with, (void*)3, STACK);
  taskexitall(4);
}

static void tick_for_good(void* unused) {
  (void)unused;
  tasksystem();
  tasksystem();
  for (;;) taskdelay(1);
}

ENDING(SystemTasksDoNotKeepTheProcessAlive) {
  taskcreate(tick_for_good, NULL, STACK);
  taskcreate(fdtask, NULL, STACK);
  taskdelay(5);
  taskexit(6);
}

ENDING(TheLastTaskToTurnSystemRunsUntilItsNextSwitch) {
  tasksystem();
  puts("still here");
  taskyield();
  puts("too far");
}

ENDING(BlockingTheLastTaskIsAStall) {
  taskcreate(sleep_for_good, NULL, STACK);
  taskcreate(sleep_for_good, "system", STACK);
  chanrecvul(chancreate(sizeof(long), 0));
}

ENDING(EndingTheLastRunnableTaskIsAStall) {
  taskcreate(sleep_for_good, NULL, STACK);
  taskyield();
}

static void exit_from_handler(int signal) { _exit(signal); }

ENDING(AfterADelayABlockedProgramWaitsForASignal) {
  taskdelay(1);
  signal(SIGALRM, exit_from_handler);
  ualarm(50000, 0);
  sleep_for_good(NULL);
}

static void name_and_sleep(void* name) {
  taskname(name);
  sleep_for_good("system");
}

ENDING(SigquitListsTheTasksAndTheProgramGoesOn) {
  taskcreate(name_and_sleep, "sleeper", STACK);
  taskcreate(note_twice, "", STACK);
  taskyield();
  taskstate("asking %d", 1);
  raise(SIGQUIT);
  puts("went on");
}

static void need_too_much(void* unused) {
  (void)unused;
  needstack(STACK / 2);
  puts("enough");
  needstack(STACK * 4);
}

ENDING(NeedstackAbortsWhenTooLittleIsLeft) { taskcreate(need_too_much, NULL, STACK); }

ENDING(AnImpossibleStackIsRefused) { taskcreate(do_nothing, NULL, 0xffffffff); }

ENDING(RunningOutOfStacksAborts) {
  const struct rlimit none = {0, 0};
  taskcreate(do_nothing, NULL, 64 << 20);
  CHECK(setrlimit(RLIMIT_AS, &none) == 0);
}
