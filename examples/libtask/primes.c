/* Prints the primes up to a limit. Each is a task, which passes on the numbers it cannot divide. */
#include <stdio.h>
#include <stdlib.h>
#include <task.h>

enum { STACK = 32768 };

static unsigned long limit = 30;

static void sieve(void* argument) {
  Channel* candidates = argument;
  Channel* survivors = chancreate(sizeof(unsigned long), 0);
  unsigned long prime = chanrecvul(candidates);

  if (prime > limit) taskexitall(0);
  printf("%lu\n", prime);
  taskcreate(sieve, survivors, STACK);
  for (;;) {
    unsigned long number = chanrecvul(candidates);
    if (number % prime != 0) chansendul(survivors, number);
  }
}

void taskmain(int argc, char* argv[]) {
  Channel* numbers = chancreate(sizeof(unsigned long), 0);
  unsigned long number;

  if (argc > 1) limit = strtoul(argv[1], NULL, 10);
  taskcreate(sieve, numbers, STACK);
  for (number = 2;; ++number) chansendul(numbers, number);
}
