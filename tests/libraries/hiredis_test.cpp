#include <hiredis/hiredis.h>

#include <mutex>
#include <sinew/connection_pool.hpp>

#include "libraries/harness.hpp"
#include "libraries/server.hpp"

namespace sinew::test {
namespace {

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

class Hiredis final : public Library {
  /// The workers wait in the server, each for the next, so they end only if all wait at once.
  std::string work(int worker) override {
    const Redis redis = connect_to_redis(server_.port());
    const auto pass_to = [&](int next) {
      ask(redis, "RPUSH " + token_of(next) + " " + token_of(next) + std::string(100'000, '.'));
    };
    if (worker == worker_count() - 1) pass_to(worker);
    std::string answer = ask(redis, "BLPOP " + token_of(worker) + " 0");
    if (worker > 0) pass_to(worker - 1);
    return answer;
  }

  /// Each holds a mutex during its request, as client libraries do.
  Wait prepare_wait(int /*worker*/, std::chrono::milliseconds limit) override {
    const auto redis = std::make_shared<Redis>(connect_to_redis(server_.port()));
    redisSetTimeout(redis->get(), timeval_of(limit));
    return [redis, mutex = std::make_shared<std::mutex>()] {
      const std::lock_guard lock(*mutex);
      const std::string answer = ask(*redis, "BLPOP nothing 0");
      return answer + (*redis)->errstr;
    };
  }

  std::string timeout_text() const override { return std::generic_category().message(EAGAIN); }

  Server server_{redis_command()};
};

LIBRARY_TESTS(Hiredis)

PLAIN_TEST(Hiredis, APoolSharesConnectionsAndReplacesDeadOnes) {
  constexpr int kTasks = 200;
  const Server server(redis_command());
  run({.processors = 1}, [port = server.port()] {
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

}  // namespace
}  // namespace sinew::test
