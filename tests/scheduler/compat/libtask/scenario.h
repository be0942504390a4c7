/* Each scenario is the taskmain of a process of its own, which CMakeLists.txt runs by its name. */
#pragma once

#include <stdint.h>
#include <task.h>

enum { STACK = 32768 };

void add_scenario(const char* name, void (*body)(void));
void check(int right, const char* condition, int line);

/* Adds to the trace. */
void note(const char* text);
/* Checks the trace, and empties it. */
void check_trace(const char* expected, int line);
/* Yields until every other task waits. */
void settle(void);

#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_TRACE(expected) check_trace(expected, __LINE__)

#define DEFINE_SCENARIO(name, last_step)                                                         \
  static void name(void);                                                                        \
  static void run_##name(void) {                                                                 \
    name();                                                                                      \
    last_step;                                                                                   \
  }                                                                                              \
  __attribute__((constructor)) static void add_##name(void) { add_scenario(#name, run_##name); } \
  static void name(void)

void pass(void);

/* Passes by returning. */
#define SCENARIO(name) DEFINE_SCENARIO(name, pass())
/* Is judged by what the process prints, and by its status. */
#define ENDING(name) DEFINE_SCENARIO(name, (void)0)
