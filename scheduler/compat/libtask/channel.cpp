// libtask's channels, kept in the structures that task.h declares.
//
// An Alt is one send or receive that a task is waiting for, and each channel has a circular list,
// or *ring*, of them for each direction. Receivers wait only while the buffer is empty, and senders
// only while it is full. The task that arrives second moves the element and takes all of the other
// task's Alts off their rings, so a woken task has nothing left to do. An Alt's `xalt` is the array
// that it belongs to, or null outside chanalt().
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "libtask/program.hpp"
#include "platform/fatal.hpp"

using namespace sinew::libtask;

namespace {

enum class IfNotReady : bool { give_up, wait };

bool ends_array(const Alt& alt) noexcept { return alt.op == CHANEND || alt.op == CHANNOBLK; }

Altarray& ring_for(const Alt& alt) noexcept {
  return alt.op == CHANSND ? alt.c->asend : alt.c->arecv;
}

[[gnu::always_inline]] inline void enqueue(Altarray& ring, Alt& alt) noexcept {
  if (ring.n++ == 0) {
    ring.sinew_first = alt.sinew_next = alt.sinew_previous = &alt;
    return;
  }
  alt.sinew_next = ring.sinew_first;
  alt.sinew_previous = std::exchange(ring.sinew_first->sinew_previous, &alt);
  alt.sinew_previous->sinew_next = &alt;
}

[[gnu::always_inline]] inline void dequeue(Altarray& ring, Alt& alt) noexcept {
  if (--ring.n > 0) {
    if (ring.sinew_first == &alt) ring.sinew_first = alt.sinew_next;
    alt.sinew_previous->sinew_next = alt.sinew_next;
    alt.sinew_next->sinew_previous = alt.sinew_previous;
  }
  alt.sinew_next = nullptr;
}

[[gnu::noinline]] void withdraw_others(const Alt& chosen) noexcept {
  chosen.task->chosen = static_cast<int>(&chosen - chosen.xalt);
  for (Alt* alt = chosen.xalt; !ends_array(*alt); ++alt) {
    if (alt->sinew_next != nullptr) dequeue(ring_for(*alt), *alt);
  }
}

/// Ends the wait of the ring's oldest task.
[[gnu::always_inline]] inline void release_first(Altarray& ring) noexcept {
  Alt& alt = *ring.sinew_first;
  dequeue(ring, alt);
  if (alt.xalt != nullptr) withdraw_others(alt);
  wake(*alt.task);
}

[[gnu::noinline]] void copy_any(void* to, const void* from, unsigned size) noexcept {
  if (to == nullptr) return;
  if (from != nullptr) {
    std::memmove(to, from, size);
  } else {
    std::memset(to, 0, size);
  }
}

[[gnu::always_inline]] inline void copy(const Channel& channel, void* to,
                                        const void* from) noexcept {
  if (channel.elemsize == sizeof(void*) && to != nullptr && from != nullptr) [[likely]] {
    std::memmove(to, from, sizeof(void*));
  } else {
    copy_any(to, from, channel.elemsize);
  }
}

[[gnu::always_inline]] inline void push(Channel& channel, const void* value) noexcept {
  unsigned index = channel.off + channel.nbuf++;
  if (index >= channel.bufsize) index -= channel.bufsize;
  copy(channel, channel.buf + std::size_t{index} * channel.elemsize, value);
}

bool can_send(const Channel& channel) noexcept {
  return channel.arecv.n > 0 || channel.nbuf < channel.bufsize;
}

bool can_receive(const Channel& channel) noexcept {
  return channel.nbuf > 0 || channel.asend.n > 0;
}

[[gnu::always_inline]] inline void send_now(Channel& channel, const void* value) noexcept {
  if (channel.arecv.n == 0) return push(channel, value);
  copy(channel, channel.arecv.sinew_first->v, value);
  release_first(channel.arecv);
}

[[gnu::always_inline]] inline void receive_now(Channel& channel, void* value) noexcept {
  if (channel.nbuf == 0) {
    copy(channel, value, channel.asend.sinew_first->v);
  } else {
    const unsigned index = channel.off;
    channel.off = index + 1 == channel.bufsize ? 0 : index + 1;
    --channel.nbuf;
    copy(channel, value, channel.buf + std::size_t{index} * channel.elemsize);
    if (channel.asend.n == 0) return;
    push(channel, channel.asend.sinew_first->v);
  }
  release_first(channel.asend);
}

/// Sends or receives one element. Returns 1, or -1 if it gave up.
template <unsigned Op, IfNotReady Waits>
[[gnu::always_inline]] inline int transfer(Channel& channel, void* value) noexcept {
  if (Op == CHANSND ? can_send(channel) : can_receive(channel)) {
    Op == CHANSND ? send_now(channel, value) : receive_now(channel, value);
    return 1;
  }
  if (Waits == IfNotReady::give_up) return -1;
  Task& self = running();
  Alt alt;
  alt.v = value;
  alt.task = &self;
  alt.xalt = nullptr;
  enqueue(Op == CHANSND ? channel.asend : channel.arecv, alt);
  block(self, Op == CHANSND ? "chansend" : "chanrecv");
  return 1;  // NOLINT(clang-analyzer-core.StackAddressEscape): its waker has dequeued `alt`
}

/// Transfers a pointer or a long on a channel with larger elements, whose other bytes are zero.
template <unsigned Op, IfNotReady Waits>
[[gnu::noinline]] int transfer_padded(Channel& channel, void* word) noexcept {
  std::vector<std::byte> element(channel.elemsize);
  std::memcpy(element.data(), word, sizeof(void*));
  const int result = transfer<Op, Waits>(channel, element.data());
  std::memcpy(word, element.data(), sizeof(void*));
  return result;
}

template <unsigned Op, IfNotReady Waits, class Word>
[[gnu::always_inline]] inline int transfer_word(Channel& channel, Word& word) noexcept {
  static_assert(sizeof(Word) == sizeof(void*));
  void* const bytes = static_cast<void*>(&word);
  if (SINEW_RARELY(channel.elemsize > sizeof word))
    return transfer_padded<Op, Waits>(channel, bytes);
  return transfer<Op, Waits>(channel, bytes);
}

template <class Word, IfNotReady Waits>
[[gnu::always_inline]] inline Word receive_word(Channel& channel) noexcept {
  Word word{};
  transfer_word<CHANRCV, Waits>(channel, word);
  return word;
}

bool is_ready(const Alt& alt) noexcept {
  return alt.op == CHANSND ? can_send(*alt.c) : alt.op == CHANRCV && can_receive(*alt.c);
}

int wait_for_any(Alt* alts) noexcept {
  Task& self = running();
  for (Alt* alt = alts; !ends_array(*alt); ++alt) {
    alt->task = &self;
    alt->xalt = alts;
    alt->sinew_next = nullptr;
    if (alt->op == CHANSND || alt->op == CHANRCV) enqueue(ring_for(*alt), *alt);
  }
  block(self, "chanalt");
  return self.chosen;
}

void* allocate(std::size_t count, std::size_t size) noexcept {
  if (void* const memory = std::calloc(count, size)) return memory;
  std::fputs("chancreate: out of memory\n", stderr);
  taskexitall(EXIT_FAILURE);
}

void set_up(Channel* channel, int elemsize, int count) noexcept {
  if (elemsize < 0 || count < 0) sinew::detail::fatal("chancreate: a size or count is negative");
  *channel = {};
  channel->elemsize = static_cast<unsigned>(elemsize);
  channel->bufsize = static_cast<unsigned>(count);
  if (count > 0 && elemsize > 0) {
    channel->buf = static_cast<unsigned char*>(allocate(channel->bufsize, channel->elemsize));
  }
}

}  // namespace

// Weak, since libtask only declares it, and so a program may have defined it.
[[gnu::weak]] int chaninit(Channel* channel, int elemsize, int count) {
  set_up(channel, elemsize, count);
  return 1;
}

Channel* chancreate(int elemsize, int count) {
  auto* const channel = static_cast<Channel*>(allocate(1, sizeof(Channel)));
  set_up(channel, elemsize, count);
  return channel;
}

void chanfree(Channel* channel) {
  if (channel == nullptr) return;
  // A task in chanalt() may still be woken through another channel, and must not then touch this
  // one.
  for (Altarray* const ring : {&channel->asend, &channel->arecv}) {
    while (ring->n > 0) dequeue(*ring, *ring->sinew_first);
  }
  std::free(channel->name);
  std::free(channel->buf);
  std::free(channel);
}

int chanalt(Alt* alts) {
  std::uint32_t ready = 0;
  Alt* alt = alts;
  for (; !ends_array(*alt); ++alt) ready += is_ready(*alt) ? 1U : 0U;
  if (ready == 0) return alt->op == CHANNOBLK ? -1 : wait_for_any(alts);

  std::uint32_t skipped = ready > 1 ? sinew::detail::random_below(ready) : 0;
  for (alt = alts; !is_ready(*alt) || skipped-- > 0;) ++alt;
  alt->op == CHANSND ? send_now(*alt->c, alt->v) : receive_now(*alt->c, alt->v);
  return static_cast<int>(alt - alts);
}

int chansend(Channel* channel, void* value) {
  return transfer<CHANSND, IfNotReady::wait>(*channel, value);
}
int channbsend(Channel* channel, void* value) {
  return transfer<CHANSND, IfNotReady::give_up>(*channel, value);
}
int chanrecv(Channel* channel, void* value) {
  return transfer<CHANRCV, IfNotReady::wait>(*channel, value);
}
int channbrecv(Channel* channel, void* value) {
  return transfer<CHANRCV, IfNotReady::give_up>(*channel, value);
}

int chansendp(Channel* channel, void* value) {
  return transfer_word<CHANSND, IfNotReady::wait>(*channel, value);
}
int channbsendp(Channel* channel, void* value) {
  return transfer_word<CHANSND, IfNotReady::give_up>(*channel, value);
}
void* chanrecvp(Channel* channel) { return receive_word<void*, IfNotReady::wait>(*channel); }
void* channbrecvp(Channel* channel) { return receive_word<void*, IfNotReady::give_up>(*channel); }

int chansendul(Channel* channel, unsigned long value) {
  return transfer_word<CHANSND, IfNotReady::wait>(*channel, value);
}
int channbsendul(Channel* channel, unsigned long value) {
  return transfer_word<CHANSND, IfNotReady::give_up>(*channel, value);
}
unsigned long chanrecvul(Channel* channel) {
  return receive_word<unsigned long, IfNotReady::wait>(*channel);
}
unsigned long channbrecvul(Channel* channel) {
  return receive_word<unsigned long, IfNotReady::give_up>(*channel);
}
