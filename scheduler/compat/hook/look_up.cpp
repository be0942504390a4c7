// Hooks for name look-up. They run the system's own resolver on the blocking thread pool.
#include <arpa/inet.h>
#include <netdb.h>

#include <sinew/coro/lasting.hpp>
#include <sinew/task_local.hpp>
#include <vector>

#include "hook/next.hpp"
#include "hook/parking.hpp"

SINEW_HOOK_ANCHOR(look_up);

namespace sinew::hook {
namespace {

bool needs_resolver(const char* name, const addrinfo* hints) noexcept {
  in6_addr digits{};
  return name != nullptr && (hints == nullptr || (hints->ai_flags & AI_NUMERICHOST) == 0) &&
         inet_pton(AF_INET, name, &digits) != 1 && inet_pton(AF_INET6, name, &digits) != 1;
}

/// For the calls that give an EAI_ code.
template <class Plain>
int resolve(Plain plain) noexcept {
  int code = 0;
  const int error = call_on_blocking_pool([&] { code = plain(); });
  if (error == 0) return code;
  errno = error;
  return EAI_SYSTEM;
}

/// For gethostbyname_r() and its relatives. `found` and `host_error` are their last two arguments.
template <class Plain>
int find_host(hostent** found, int* host_error, Plain plain) {
  if (!may_park()) return plain();
  int code = 0;
  const int error = call_on_blocking_pool([&] { code = plain(); });
  if (error == 0) return code;
  *found = nullptr;
  *host_error = NETDB_INTERNAL;
  return errno = error;
}

struct Answer {
  hostent host{};
  std::vector<char> room = std::vector<char>(1024);
};
/// The storage behind gethostbyname()'s result. Each task has its own, since another task could
/// overwrite a shared one before the caller resumed.
[[gnu::init_priority(coro::kLoadFirst)]] const TaskLocal<Answer> answers;

/// For gethostbyname() and its relatives, which return a pointer to static storage.
template <class Reentrant>
hostent* find_host_for_task(Reentrant reentrant) noexcept {
  hostent* found = nullptr;
  int host_error = NETDB_INTERNAL;
  try {
    Answer& answer = *answers;
    while (reentrant(&answer.host, answer.room.data(), answer.room.size(), &found, &host_error) ==
           ERANGE) {
      answer.room.resize(answer.room.size() * 2);
    }
  } catch (const std::bad_alloc&) {
    errno = ENOMEM;
  }
  if (found == nullptr) h_errno = host_error;
  return found;
}

}  // namespace
}  // namespace sinew::hook

using namespace sinew::hook;

int getaddrinfo(const char* name, const char* service, const addrinfo* hints, addrinfo** found) {
  const auto plain = [=] { return SINEW_NEXT(getaddrinfo)(name, service, hints, found); };
  return may_park() && needs_resolver(name, hints) ? resolve(plain) : plain();
}

int getnameinfo(const sockaddr* address, socklen_t size, char* host, socklen_t host_room,
                char* service, socklen_t service_room, int flags) {
  const auto plain = [=] {
    return SINEW_NEXT(getnameinfo)(address, size, host, host_room, service, service_room, flags);
  };
  return may_park() && host != nullptr && (flags & NI_NUMERICHOST) == 0 ? resolve(plain) : plain();
}

int gethostbyname_r(const char* name, hostent* host, char* room, size_t size, hostent** found,
                    int* error) {
  return find_host(found, error, [=] {
    return SINEW_NEXT(gethostbyname_r)(name, host, room, size, found, error);
  });
}

int gethostbyname2_r(const char* name, int family, hostent* host, char* room, size_t size,
                     hostent** found, int* error) {
  return find_host(found, error, [=] {
    return SINEW_NEXT(gethostbyname2_r)(name, family, host, room, size, found, error);
  });
}

int gethostbyaddr_r(const void* address, socklen_t length, int family, hostent* host, char* room,
                    size_t size, hostent** found, int* error) {
  return find_host(found, error, [=] {
    return SINEW_NEXT(gethostbyaddr_r)(address, length, family, host, room, size, found, error);
  });
}

hostent* gethostbyname(const char* name) {
  if (!may_park()) return SINEW_NEXT(gethostbyname)(name);
  return find_host_for_task([=](auto... answer) { return gethostbyname_r(name, answer...); });
}

hostent* gethostbyname2(const char* name, int family) {
  if (!may_park()) return SINEW_NEXT(gethostbyname2)(name, family);
  return find_host_for_task(
      [=](auto... answer) { return gethostbyname2_r(name, family, answer...); });
}

hostent* gethostbyaddr(const void* address, socklen_t length, int family) {
  if (!may_park()) return SINEW_NEXT(gethostbyaddr)(address, length, family);
  return find_host_for_task(
      [=](auto... answer) { return gethostbyaddr_r(address, length, family, answer...); });
}
