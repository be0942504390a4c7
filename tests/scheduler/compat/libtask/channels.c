#include <stdlib.h>
#include <string.h>

#include "scenario.h"

static Channel* channel;
static Channel* other;

static void send_text(void* text) {
  chansendp(channel, text);
  note(text);
}

static void receive_text(void* unused) {
  (void)unused;
  note(chanrecvp(channel));
}

SCENARIO(AnOperationThatCanFinishDoesNotSwitch) {
  channel = chancreate(sizeof(void*), 0);
  taskcreate(send_text, "a", STACK);
  taskyield();
  CHECK(*(char*)chanrecvp(channel) == 'a');
  note("m");
  taskcreate(receive_text, NULL, STACK);
  taskyield();
  CHECK(chansendp(channel, "b") == 1);
  note("n");
  taskyield();
  CHECK_TRACE("manb");
}

SCENARIO(BufferedElementsComeBeforeThoseOfWaitingSenders) {
  static char* const texts[] = {"1", "2", "3", "4", "5"};
  int index;
  channel = chancreate(sizeof(void*), 2);
  for (index = 0; index < 5; ++index) taskcreate(send_text, texts[index], STACK);
  taskyield();
  CHECK_TRACE("12");
  CHECK(channel->nbuf == 2 && channel->bufsize == 2 && channel->asend.n == 3);
  for (index = 0; index < 5; ++index) receive_text(NULL);
  CHECK_TRACE("12345");
}

SCENARIO(NonBlockingCallsGiveMinusOne) {
  unsigned long value = 9;
  channel = chancreate(sizeof value, 1);
  taskcreate(send_text, "never", STACK);
  CHECK(channbrecv(channel, &value) == -1 && value == 9);
  CHECK(channbrecvp(channel) == NULL && channbrecvul(channel) == 0);
  CHECK(channbsendul(channel, 7) == 1);
  CHECK(channbsend(channel, &value) == -1 && channbsendp(channel, &value) == -1);
  CHECK(channbrecvul(channel) == 7);
  CHECK(channbsendp(channel, &value) == 1 && channbrecvp(channel) == &value);
  CHECK_TRACE("");
}

SCENARIO(ElementsMayHaveAnySizeAndNullMeansZerosOrNowhere) {
  static Channel signals;
  char sent[100];
  char got[100];
  Channel* small = chancreate(sizeof(short), 1);
  channel = chancreate(sizeof sent, 2);
  memset(sent, 'x', sizeof sent);
  CHECK(chansend(channel, sent) == 1 && chansend(channel, NULL) == 1);
  CHECK(chanrecv(channel, got) == 1 && memcmp(got, sent, sizeof got) == 0);
  CHECK(chanrecv(channel, got) == 1 && got[0] == 0 && got[99] == 0);
  CHECK(chansend(channel, sent) == 1 && chanrecv(channel, NULL) == 1 && channel->nbuf == 0);

  CHECK(chansendul(channel, 300) == 1 && chanrecvul(channel) == 300);
  CHECK(chansendul(small, 0x10203) == 1 && chanrecvul(small) == 0x203);

  CHECK(chaninit(&signals, 0, 1) == 1);
  CHECK(chansend(&signals, NULL) == 1 && channbsend(&signals, NULL) == -1);
  CHECK(chanrecv(&signals, NULL) == 1);

  small->name = strdup("freed with it");
  chanfree(small);
  chanfree(NULL);
}

SCENARIO(AnAltTakesOneReadyCaseAtRandomAndLeavesRandAlone) {
  int counts[4] = {0};
  int round;
  int expected;
  Alt alts[5] = {{NULL, NULL, CHANRCV},
                 {NULL, NULL, CHANNOP},
                 {NULL, NULL, CHANSND},
                 {NULL, NULL, CHANSND},
                 {NULL, NULL, CHANNOBLK}};
  alts[0].c = other = chancreate(1, 0);
  alts[2].c = alts[3].c = channel = chancreate(1, 1000);
  srand(1);
  expected = rand();
  srand(1);
  for (round = 0; round < 1000; ++round) ++counts[chanalt(alts)];
  CHECK(counts[2] > 400 && counts[3] > 400 && counts[2] + counts[3] == 1000);
  CHECK(chanalt(alts) == -1);
  CHECK(rand() == expected);
}

static void await_either(void* unused) {
  static char* const indexes[] = {"0", "1", "2", "3"};
  char* got = "";
  char* sent = "own";
  Alt alts[] = {{channel, &got, CHANRCV},
                {NULL, NULL, CHANNOP},
                {channel, &sent, CHANSND},
                {other, &got, CHANRCV},
                {NULL, NULL, CHANEND}};
  (void)unused;
  note(indexes[chanalt(alts)]);
  note(got);
}

SCENARIO(AWaitingAltPairsOnceAndNeverWithItself) {
  channel = chancreate(sizeof(void*), 0);
  other = chancreate(sizeof(void*), 0);
  taskcreate(await_either, NULL, STACK);
  settle();
  CHECK(channbsendp(other, "x") == 1);
  CHECK(channbsendp(channel, "y") == -1 && channbrecvp(channel) == NULL);
  taskcreate(await_either, NULL, STACK);
  settle();
  receive_text(NULL);
  settle();
  CHECK_TRACE("3xown2");
}

SCENARIO(AnAltOutlivesOneOfItsChannels) {
  channel = chancreate(sizeof(void*), 0);
  other = chancreate(sizeof(void*), 0);
  taskcreate(await_either, NULL, STACK);
  settle();
  chanfree(channel);
  chansendp(other, "x");
  settle();
  CHECK_TRACE("3x");
}

ENDING(AnEmptyAltWaitsForGood) {
  Alt end = {NULL, NULL, CHANEND};
  chanalt(&end);
}
