#include <stddef.h>

#include "scenario.h"

static QLock lock;
static RWLock shared;
static Rendez rendez;

static void hold_lock(void* text) {
  qlock(&lock);
  note(text);
  taskyield();
  note(text);
  qunlock(&lock);
}

SCENARIO(UnlockingHandsOverInOrderWithoutASwitch) {
  CHECK(canqlock(&lock) == 1 && canqlock(&lock) == 0);
  taskcreate(hold_lock, "a", STACK);
  taskcreate(hold_lock, "b", STACK);
  taskyield();
  qunlock(&lock);
  note("m");
  CHECK(canqlock(&lock) == 0);
  hold_lock("n");
  CHECK_TRACE("maabbnn");
  CHECK(lock.owner == NULL);
}

static void read_shared(void* text) {
  rlock(&shared);
  note(text);
  taskyield();
  note(text);
  runlock(&shared);
}

static void write_shared(void* text) {
  wlock(&shared);
  note(text);
  taskyield();
  note(text);
  wunlock(&shared);
}

SCENARIO(ReadersAndWritersAlternate) {
  CHECK(canrlock(&shared) == 1 && canrlock(&shared) == 1 && canwlock(&shared) == 0);
  taskcreate(write_shared, "V", STACK);
  taskcreate(read_shared, "a", STACK);
  taskcreate(write_shared, "W", STACK);
  taskcreate(read_shared, "b", STACK);
  taskyield();
  CHECK(canrlock(&shared) == 0);
  runlock(&shared);
  settle();
  CHECK_TRACE("");
  runlock(&shared);
  settle();
  CHECK_TRACE("VVababWW");
  CHECK(canwlock(&shared) == 1 && canrlock(&shared) == 0);
}

static void sleep_and_note(void* text) {
  if (rendez.l) qlock(rendez.l);
  tasksleep(&rendez);
  note(text);
  if (rendez.l) qunlock(rendez.l);
}

SCENARIO(SleepersWakeInOrderAndNoWakeupIsRemembered) {
  CHECK(taskwakeup(&rendez) == 0);
  taskcreate(sleep_and_note, "a", STACK);
  taskcreate(sleep_and_note, "b", STACK);
  taskcreate(sleep_and_note, "c", STACK);
  settle();
  CHECK(taskwakeup(&rendez) == 1);
  note("m");
  settle();
  CHECK(taskwakeupall(&rendez) == 2 && taskwakeupall(&rendez) == 0);
  note("m");
  settle();
  CHECK_TRACE("mambc");
}

SCENARIO(ASleeperReleasesItsLockAndTakesItAgain) {
  rendez.l = &lock;
  taskcreate(sleep_and_note, "a", STACK);
  taskyield();
  CHECK(canqlock(&lock) == 1 && taskwakeup(&rendez) == 1);
  settle();
  note("m");
  qunlock(&lock);
  settle();
  CHECK_TRACE("ma");
}

ENDING(UnlockingAFreeLockAborts) { qunlock(&lock); }

ENDING(UnlockingAReadLockForWritingAborts) {
  rlock(&shared);
  wunlock(&shared);
}
