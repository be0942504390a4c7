// The distribution's own hiredis and libcurl, against real servers. No answer comes until every
// task has asked, so these end only if the waits overlap on the one processor.
#include <curl/curl.h>
#include <hiredis/hiredis.h>

#include <set>
#include <sinew/connection_pool.hpp>

#include "scheduler/compat/hook/fixtures.hpp"
#include "support/child.hpp"

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

constexpr int kTasks = 200;

using Redis = std::unique_ptr<redisContext, decltype(&redisFree)>;

Redis connect_to_redis(int port) {
  Redis redis(redisConnect("localhost", port), redisFree);
  if (redis->err != 0) throw std::runtime_error(redis->errstr);
  return redis;
}

/// The answer, or the last part of one that is an array. Empty after a failure.
std::string ask(const Redis& redis, const std::string& command) {
  const std::unique_ptr<redisReply, decltype(&freeReplyObject)> whole(
      static_cast<redisReply*>(redisCommand(redis.get(), command.c_str())), freeReplyObject);
  if (!whole) return "";
  const redisReply& reply = whole->elements > 0 ? *whole->element[whole->elements - 1] : *whole;
  return reply.str != nullptr ? reply.str : std::to_string(reply.integer);
}

/// Runs `test(port)` on one processor, beside a Redis server of its own.
void with_redis(void (*test)(int)) {
  const Bound place;
  const int port = place.address.port();
  Child server({REDIS_SERVER, "--bind", "127.0.0.1", "--port", std::to_string(port), "--save", ""});
  server.await_output("Ready to accept connections");
  run({.processors = 1}, [=] { test(port); });
}

PLAIN_TEST(Hiredis, TwoHundredTasksAreBlockedInTheServerAtOnce) {
  with_redis([](int port) {
    std::set<std::string> jobs;
    Scope scope;
    for (int i = 0; i < kTasks; ++i) {
      scope.go([&] { jobs.insert(ask(connect_to_redis(port), "BLPOP jobs 0")); });
    }
    const Redis redis = connect_to_redis(port);
    const std::string all_blocked = "blocked_clients:" + std::to_string(kTasks) + "\r";
    while (ask(redis, "INFO clients").find(all_blocked) == std::string::npos) yield();
    EXPECT_TRUE(jobs.empty());
    for (int i = 0; i < kTasks; ++i) ask(redis, "RPUSH jobs " + std::to_string(i));
    scope.join();
    EXPECT_EQ(jobs.size(), std::size_t{kTasks});
  });
}

PLAIN_TEST(Hiredis, ItsOwnTimeoutAndSinewsBothEndACommand) {
  with_redis([](int port) {
    const Redis timed = connect_to_redis(port);
    redisSetTimeout(timed.get(), {.tv_sec = 0, .tv_usec = 5000});
    EXPECT_EQ(ask(timed, "BLPOP nothing 0"), "");
    const Redis cancelled = connect_to_redis(port);
    EXPECT_EQ(with_timeout(5ms, [&] { return ask(cancelled, "BLPOP nothing 0"); }), "");
    EXPECT_STREQ(cancelled->errstr, "Operation canceled");
  });
}

PLAIN_TEST(Hiredis, APoolSharesConnectionsAndReplacesDeadOnes) {
  with_redis([](int port) {
    ConnectionPool<Redis> pool({
        .limit = 8,
        .connect = [port] { return connect_to_redis(port); },
        .is_alive = [](const Redis& redis) { return ask(redis, "PING") == "PONG"; },
    });
    Scope scope;
    for (int i = 0; i < kTasks; ++i) {
      scope.go([&] {
        const auto lease = pool.acquire();
        ask(*lease, "INCR visits");
      });
    }
    scope.join();
    EXPECT_EQ(ask(connect_to_redis(port), "CLIENT KILL TYPE normal"), "8");
    EXPECT_EQ(ask(*pool.acquire(), "GET visits"), std::to_string(kTasks));
    EXPECT_EQ(pool.idle(), 1U);
  });
}

std::string fetch(const std::string& url) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                 curl_easy_cleanup);
  std::string body;
  const curl_write_callback append = [](char* bytes, std::size_t, std::size_t size, void* text) {
    static_cast<std::string*>(text)->append(bytes, size);
    return size;
  };
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
  curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &body);
  const CURLcode code = curl_easy_perform(curl.get());
  return code == CURLE_OK ? body : curl_easy_strerror(code);
}

PLAIN_TEST(Libcurl, TwoHundredRequestsAreInTheServerAtOnceAndATimeoutEndsOne) {
  const Bound place;
  Child server({HTTP_SERVER, std::to_string(place.address.port())});
  server.await_output("listening");
  const std::string site = "http://" + place.address.to_string();
  ASSERT_EQ(curl_global_init(CURL_GLOBAL_DEFAULT), CURLE_OK);
  run({.processors = 1}, [&] {
    Scope scope;
    for (int i = 0; i < kTasks; ++i) {
      scope.go([&] { EXPECT_EQ(fetch(site + "/gather/" + std::to_string(kTasks)), "hello\n"); });
    }
    scope.join();
    EXPECT_NE(with_timeout(5ms, [&] { return fetch(site + "/sleep/1000000"); }), "hello\n");
  });
  curl_global_cleanup();
}

}  // namespace
}  // namespace sinew::test
