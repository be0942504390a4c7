#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

int fdreadn(int fd, void* buffer, int size);

enum { BULK = 3 << 20 };

static int ends[2];
static Channel* done;

static void open_pair(void) {
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  CHECK(fdnoblock(ends[0]) == 0 && fdnoblock(ends[1]) == 0);
}

static void start(void (*function)(void*), intptr_t argument) {
  if (!done) done = chancreate(sizeof(long), 0);
  taskcreate(function, (void*)argument, STACK);
}

static int port_of(int fd) {
  struct sockaddr_in address;
  socklen_t size = sizeof address;
  CHECK(getsockname(fd, (struct sockaddr*)&address, &size) == 0);
  return ntohs(address.sin_port);
}

static char sent[BULK];

static void write_bulk(void* fd) {
  CHECK(fdwrite((int)(intptr_t)fd, sent, BULK) == BULK);
  close((int)(intptr_t)fd);
}

SCENARIO(WritesAreWholeAndExactReadsAreShortOnlyAtTheEnd) {
  static char got[BULK + 1];
  int index;
  for (index = 0; index < BULK; ++index) sent[index] = (char)(index % 251);
  open_pair();
  start(write_bulk, ends[1]);
  CHECK(fdreadn(ends[0], got, BULK / 2) == BULK / 2);
  CHECK(fdreadn(ends[0], got + BULK / 2, BULK / 2 + 1) == BULK / 2);
  CHECK(memcmp(got, sent, BULK) == 0 && fdread(ends[0], got, 1) == 0);
  CHECK(fdread(ends[0], got, -1) == -1 && errno == EINVAL);
  CHECK(fdwrite(-1, got, 1) == -1 && errno == EBADF);
}

static void write_byte(void* fd) { CHECK(write((int)(intptr_t)fd, "x", 1) == 1); }

SCENARIO(WaitingFirstSuitsBlockingPipesAndFiles) {
  char byte = 0;
  FILE* file = tmpfile();
  CHECK(pipe(ends) == 0);
  start(write_byte, ends[1]);
  CHECK(fdread1(ends[0], &byte, 1) == 1 && byte == 'x');
  start(write_byte, fileno(file));
  fdwait(fileno(file), 'r');
  CHECK(lseek(fileno(file), 0, SEEK_CUR) == 1);
  close(ends[1]);
  fdwait(ends[0], 0);
}

/* Sends the byte, or errno. */
static void read_byte(void* fd) {
  char byte = 0;
  chansendul(done, fdread((int)(intptr_t)fd, &byte, 1) == 1 ? byte : errno);
}

static void overfill(void* fd) {
  CHECK(fdwrite((int)(intptr_t)fd, sent, BULK) == -1);
  chansendul(done, errno);
}

SCENARIO(CloseWakesWaitersAndAReusedNumberInheritsNothing) {
  char byte = 0;
  int number;
  open_pair();
  number = ends[0];
  start(read_byte, number);
  start(overfill, number);
  taskyield();
  close(number);
  open_pair();
  CHECK(ends[0] == number);
  write_byte((void*)(intptr_t)ends[1]);
  CHECK(chanrecvul(done) == EBADF && chanrecvul(done) == EBADF);
  CHECK(fdread(number, &byte, 1) == 1 && read(ends[1], &byte, 1) == -1);
}

SCENARIO(AYieldingTaskDoesNotStarveAReader) {
  open_pair();
  start(read_byte, ends[0]);
  taskyield();
  write_byte((void*)(intptr_t)ends[1]);
  while (channbrecvul(done) != 'x') taskyield();
}

SCENARIO(MoreThanAThousandDescriptorsAreAwaitedAtOnce) {
  struct rlimit limit;
  int count;
  int index;
  CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  limit.rlim_cur = limit.rlim_max < 1200 ? limit.rlim_max : 1200;
  CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
  count = (int)limit.rlim_cur - 100;
  open_pair();
  for (index = 0; index < count; ++index) start(read_byte, dup(ends[0]));
  taskyield();
  memset(sent, 'x', sizeof sent);
  CHECK(fdwrite(ends[1], sent, count) == count);
  for (index = 0; index < count; ++index) CHECK(chanrecvul(done) == 'x');
}

static void greet_each_with_its_address(void* listener) {
  struct {
    char peer[16];
    char after;
  } text = {"", '!'};
  char line[32];
  int port;
  int fd;
  while ((fd = netaccept((int)(intptr_t)listener, text.peer, &port)) >= 0) {
    CHECK(text.after == '!' && (fcntl(fd, F_GETFL) & O_NONBLOCK) != 0);
    fdwrite(fd, line, sprintf(line, "%s:%d", text.peer, port));
    close(fd);
  }
  chansendul(done, errno);
}

static void check_greeting(int fd) {
  char expected[32];
  char got[32] = {0};
  CHECK(fd >= 0);
  sprintf(expected, "127.0.0.1:%d", port_of(fd));
  CHECK(fdreadn(fd, got, sizeof got) > 0 && strcmp(got, expected) == 0);
  close(fd);
}

SCENARIO(TwoTasksAcceptFromOneListenerUntilItIsClosed) {
  const int listener = netannounce(TCP, "127.0.0.1", 0);
  const int port = port_of(listener);
  start(greet_each_with_its_address, listener);
  start(greet_each_with_its_address, listener);
  check_greeting(netdial(TCP, "127.0.0.1", port));
  check_greeting(netdial(7, "localhost", port));
  CHECK(netannounce(TCP, "127.0.0.1", port) == -1 && errno == EADDRINUSE);
  close(listener);
  CHECK(chanrecvul(done) == EBADF && chanrecvul(done) == EBADF);
}

SCENARIO(AFailedDialGivesItsCause) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int deaf = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(bind(deaf, (struct sockaddr*)&address, sizeof address) == 0);
  CHECK(netdial(TCP, "127.0.0.1", port_of(deaf)) == -1 && errno == ECONNREFUSED);
  CHECK(strcmp(taskgetstate(), "connect failed") == 0);
  CHECK(netdial(TCP, "127.0.0.1", 65536) == -1 && errno == EINVAL);
}

SCENARIO(RunningOutOfDescriptorsDoesNotEndAnAcceptLoop) {
  const int listener = netannounce(TCP, "127.0.0.1", 0);
  const int client = netdial(TCP, "127.0.0.1", port_of(listener));
  struct rlimit limit;
  struct rlimit none;
  CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  taskdelay(1); /* UBSan needs descriptors to check each kind of wait for the first time */
  none = limit;
  none.rlim_cur = 3;
  CHECK(setrlimit(RLIMIT_NOFILE, &none) == 0);
  start(greet_each_with_its_address, listener);
  settle();
  CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
  check_greeting(client);
}

SCENARIO(DatagramsArriveWhole) {
  char got[8];
  const int receiver = netannounce(UDP, "127.0.0.1", 0);
  const int sender = netdial(UDP, "127.0.0.1", port_of(receiver));
  CHECK(fdwrite(sender, "one", 3) == 3 && fdwrite(sender, "three", 5) == 5);
  CHECK(fdread(receiver, got, sizeof got) == 3 && fdread(receiver, got, sizeof got) == 5);
}

static double milliseconds(void) {
  struct timespec time;
  CHECK(clock_gettime(CLOCK_MONOTONIC, &time) == 0);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

/* A look takes two turns and a pause, and no pause is short. So slowness cannot fail this. */
SCENARIO(AnErrorQueueDoesNotMakeAReadSpin) {
  const int on = 1;
  const int peer = netannounce(UDP, "127.0.0.1", 0);
  const int fd = netdial(UDP, "127.0.0.1", port_of(peer));
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const double began = milliseconds();
  char byte = 0;
  int turns = 0;
  /* While the peer hears only itself, it refuses a datagram, and that news stays in the queue. */
  address.sin_port = htons(port_of(peer));
  CHECK(connect(peer, (struct sockaddr*)&address, sizeof address) == 0);
  CHECK(setsockopt(fd, IPPROTO_IP, IP_RECVERR, &on, sizeof on) == 0);
  CHECK(fdwrite(fd, "?", 1) == 1 && fdread(fd, &byte, 1) == -1 && errno == ECONNREFUSED);

  start(read_byte, fd);
  while (turns < 100) turns += taskyield() - 1;
  CHECK(milliseconds() - began >= 45);

  address.sin_port = htons(port_of(fd));
  CHECK(connect(peer, (struct sockaddr*)&address, sizeof address) == 0);
  CHECK(fdwrite(peer, "x", 1) == 1 && chanrecvul(done) == 'x');
}

SCENARIO(ALookupWritesFourBytesAndDoesNotSwitch) {
  uint32_t ip[2] = {0, 42};
  start(write_byte, -1);
  CHECK(netlookup("10.1.2.3", ip) == 0 && ip[0] == htonl(0x0a010203));
  CHECK(netlookup("localhost", ip) == 0 && ip[0] == htonl(INADDR_LOOPBACK) && ip[1] == 42);
  CHECK(netlookup("::1", ip) == -1);
}

SCENARIO(AForkedChildGoesOnWithItsOwnTasks) {
  const int listener = netannounce(TCP, "127.0.0.1", 0);
  const int port = port_of(listener);
  int status = -1;
  pid_t child;
  open_pair();
  start(greet_each_with_its_address, listener);
  taskdelay(1);
  if ((child = fork()) == 0) {
    close(ends[1]);
    fdwait(ends[0], 'r');
    _exit(7);
  }
  /* Only the child's copy of the task is left to answer. */
  close(listener);
  CHECK(chanrecvul(done) == EBADF);
  check_greeting(netdial(TCP, "127.0.0.1", port));
  close(ends[1]);
  CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
}

SCENARIO(AForkedChildDialsANameWithoutItsParentsBlockingPool) {
  const int port = port_of(netannounce(TCP, "127.0.0.1", 0));
  int status = -1;
  pid_t child;
  CHECK(netdial(TCP, "localhost", port) >= 0);
  if ((child = fork()) == 0) _exit(netdial(TCP, "localhost", port) >= 0 ? 7 : 1);
  CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
}

static void dial_by_name(void* channel) {
  chansendul(channel, netdial(TCP, "localhost", (int)chanrecvul(channel)) >= 0);
}

SCENARIO(ALookUpThatAForkInterruptsEndsInBothProcesses) {
  const int port = port_of(netannounce(TCP, "127.0.0.1", 0));
  Channel* channel = chancreate(sizeof(unsigned long), 0);
  int status = -1;
  pid_t child;
  taskcreate(dial_by_name, channel, STACK);
  chansendul(channel, (unsigned long)port);
  taskyield();
  taskyield(); /* the look-up goes to the blocking pool */
  if ((child = fork()) == 0) _exit(chanrecvul(channel) ? 7 : 1);
  CHECK(chanrecvul(channel));
  CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
}
