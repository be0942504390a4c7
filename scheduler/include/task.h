/* libtask's interface, for C and C++ programs that link sinew::libtask. docs/cpp/libtask.md is the
 * guide.
 *
 * The program has one thread and runs one task at a time, so tasks share data without locks. Ready
 * tasks run first in, first out, and only a call that is said here to wait or yield switches. Call
 * these functions only from tasks.
 *
 * Any name that libtask's own header lacks is the program's to use, even for a macro. So parameters
 * are named only in comments.
 */
#ifndef SINEW_TASK_H
#define SINEW_TASK_H

/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-identifier-naming): libtask's C89 */
#include <inttypes.h>
#include <stdarg.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Tasks */

typedef struct Task Task;

/* The program defines this, and it runs as task 1. The process ends when only system tasks are
 * left, with the status of the task that ended last. */
void taskmain(int argc, char* argv[]);

/* Queues a task with a guarded stack of at least that many bytes, and returns its id. */
int taskcreate(void (* /*function*/)(void* /*argument*/), void* /*argument*/,
               unsigned int /*stacksize*/);
/* Ends the calling task without unwinding. Returning from its function gives the status 0. */
void taskexit(int /*status*/) __attribute__((__noreturn__));
/* exit(). */
void taskexitall(int /*status*/) __attribute__((__noreturn__));
/* The caller no longer keeps the process alive. */
void tasksystem(void);

/* Lets the other ready tasks run, and returns how many turns they had. From the program's first
 * delay or wait for a descriptor on, this and anyready() count libtask's I/O task as one. */
int taskyield(void);
int anyready(void);
/* Waits at least that long, and returns how many whole milliseconds passed. 0 yields. */
unsigned int taskdelay(unsigned int /*milliseconds*/);

unsigned int taskid(void);
/* The address of a pointer that is the calling task's own, and null at first. */
void** taskdata(void);
/* Aborts unless so many bytes of stack are left. */
void needstack(int /*bytes*/);

/* What SIGQUIT shows of the calling task, up to 255 bytes each. Waits overwrite the state. The
 * verbs are d, o, x, p, c, s and r (errno's text), after any of a width, '-', 'l' and 'u'. */
void taskname(const char* /*format*/, ...);
void taskstate(const char* /*format*/, ...);
char* taskgetname(void);
char* taskgetstate(void);

/* Locks and conditions. Each is ready for use when zeroed, and serves its waiters in order. */

typedef struct Tasklist {
  Task* head;
  Task* tail;
} Tasklist;

typedef struct QLock {
  Task* owner;
  Tasklist waiting;
} QLock;

/* Here and below, the "can" form gives 1 if it took the lock, and 0 instead of waiting. */
void qlock(QLock* /*lock*/);
int canqlock(QLock* /*lock*/);
/* Any task may call it. Aborts if the lock is free. */
void qunlock(QLock* /*lock*/);

typedef struct RWLock {
  int readers;
  Task* writer;
  Tasklist rwaiting;
  Tasklist wwaiting;
} RWLock;

/* A reader waits while a writer holds or awaits the lock. */
void rlock(RWLock* /*lock*/);
int canrlock(RWLock* /*lock*/);
void runlock(RWLock* /*lock*/);
void wlock(RWLock* /*lock*/);
int canwlock(RWLock* /*lock*/);
/* Admits every waiting reader, or else one writer. Aborts unless a writer holds the lock. */
void wunlock(RWLock* /*lock*/);

typedef struct Rendez {
  QLock* l; /* if set, it is released for the length of a sleep */
  Tasklist waiting;
} Rendez;

/* Waits until it is woken. */
void tasksleep(Rendez* /*rendez*/);
/* Each returns how many sleepers it woke. */
int taskwakeup(Rendez* /*rendez*/);
int taskwakeupall(Rendez* /*rendez*/);

/* Channels. Elements are copied as bytes, first in, first out. */

typedef struct Alt Alt;
typedef struct Channel Channel;

enum { CHANEND, CHANSND, CHANRCV, CHANNOP, CHANNOBLK };

struct Alt {
  Channel* c;
  void* v;
  unsigned int op;
  /* The rest is the library's. */
  Task* task;
  Alt* xalt;
  Alt* sinew_next;
  Alt* sinew_previous;
};

typedef struct Altarray {
  Alt* sinew_first;
  unsigned int n; /* how many wait */
} Altarray;

struct Channel {
  unsigned int bufsize;
  unsigned int elemsize;
  unsigned char* buf;
  unsigned int nbuf;
  unsigned int off;
  Altarray asend;
  Altarray arecv;
  char* name; /* the program's to set, from malloc() */
};

/* With a count of 0, each send waits for a receiver. */
Channel* chancreate(int /*elemsize*/, int /*count*/);
/* Frees it and its name. Tasks that wait on it are not woken. Null is accepted. */
void chanfree(Channel* /*channel*/);
/* Sets up a channel that the program has allocated, and that lasts until exit. Returns 1. */
int chaninit(Channel* /*channel*/, int /*elemsize*/, int /*count*/);

/* These wait if they must, and return 1. A null `value` sends zeros, or discards. */
int chansend(Channel* /*channel*/, void* /*value*/);
int chanrecv(Channel* /*channel*/, void* /*value*/);
int chansendp(Channel* /*channel*/, void* /*value*/);
int chansendul(Channel* /*channel*/, unsigned long /*value*/);
void* chanrecvp(Channel* /*channel*/);
unsigned long chanrecvul(Channel* /*channel*/);

/* These give -1 instead of waiting, or the last two null and 0. */
int channbsend(Channel* /*channel*/, void* /*value*/);
int channbrecv(Channel* /*channel*/, void* /*value*/);
int channbsendp(Channel* /*channel*/, void* /*value*/);
int channbsendul(Channel* /*channel*/, unsigned long /*value*/);
void* channbrecvp(Channel* /*channel*/);
unsigned long channbrecvul(Channel* /*channel*/);

/* Performs one of the operations that are ready, chosen at random, and returns its index. If none
 * is, an array that ends with CHANEND waits, and one that ends with CHANNOBLK gives -1. */
int chanalt(Alt* /*alts*/);

/* Descriptors. Errors give -1 and set errno; close() ends a wait with EBADF. */

/* Sets O_NONBLOCK, without which fdread() and fdwrite() hold up every task. */
int fdnoblock(int /*fd*/);
/* Always switches. Waits until it is readable ('r') or writable ('w'), has failed or has hung up.
 */
void fdwait(int /*fd*/, int /*direction*/);
/* One read(), which waits for input. fdread1() waits first, and so suits a blocking descriptor. */
int fdread(int /*fd*/, void* /*buffer*/, int /*size*/);
int fdread1(int /*fd*/, void* /*buffer*/, int /*size*/);
/* Writes them all. */
int fdwrite(int /*fd*/, void* /*buffer*/, int /*size*/);
/* The body of libtask's I/O task. It has nothing to do here. */
void fdtask(void* /*unused*/);

/* The network. Every descriptor that these return is non-blocking. */

enum { UDP = 0, TCP = 1 };

/* Binds, and for TCP listens. Null or "*" means every IPv4 address. */
int netannounce(int /*protocol*/, const char* /*address*/, int /*port*/);
/* Waits for a connection, as fdwait() does. `peer` has room for 16 bytes; it and `port` may be
 * null. */
int netaccept(int /*fd*/, char* /*peer*/, int* /*port*/);
/* Waits until one of the name's addresses has answered, or all have failed. */
int netdial(int /*protocol*/, const char* /*name*/, int /*port*/);
/* Stores an IPv4 address, in network order. Unlike netdial(), it holds up every task meanwhile. */
int netlookup(const char* /*name*/, uint32_t* /*ip*/);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size,readability-identifier-naming) */

#endif
