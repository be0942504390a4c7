#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
  const char* name;
  void (*body)(void);
} scenarios[100];
static size_t scenario_count;
static char trace[256];

int mainstacksize = 1 << 20;

void add_scenario(const char* name, void (*body)(void)) {
  scenarios[scenario_count].name = name;
  scenarios[scenario_count++].body = body;
}

void check(int right, const char* condition, int line) {
  if (right) return;
  printf("line %d: not true: %s\n", line, condition);
  taskexitall(99);
}

void note(const char* text) { strcat(trace, text); }

void check_trace(const char* expected, int line) {
  if (strcmp(trace, expected) != 0) printf("the trace is \"%s\"\n", trace);
  check(strcmp(trace, expected) == 0, expected, line);
  trace[0] = '\0';
}

void settle(void) {
  int turns;
  for (turns = 0; turns < 10; ++turns) taskyield();
}

void pass(void) {
  puts("passed");
  taskexitall(0);
}

void taskmain(int argc, char* argv[]) {
  size_t index = 0;
  setvbuf(stdout, NULL, _IOLBF, 0);
  CHECK(argc == 2);
  while (strcmp(scenarios[index].name, argv[1]) != 0) CHECK(++index < scenario_count);
  scenarios[index].body();
}
