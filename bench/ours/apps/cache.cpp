// A sharded cache before a slow store. Requests that miss the same key share one load.

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <sinew/mutex.hpp>
#include <sinew/promise.hpp>
#include <sinew/scope.hpp>
#include <sinew/sleep.hpp>
#include <string>
#include <unordered_map>

#include "apps.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

constexpr Count kClients = 500;
constexpr std::size_t kEntriesInShard = 256;

class Cache {
 public:
  Count get(const std::string& key) {
    Shard& shard = shards_[std::hash<std::string>()(key) % shards_.size()];
    std::unique_lock lock(shard.mutex);
    if (const auto found = shard.entries.find(key); found != shard.entries.end()) {
      const std::shared_ptr<Entry> entry = found->second;
      lock.unlock();
      return entry->get();
    }
    const auto entry = std::make_shared<Entry>();
    shard.entries.emplace(key, entry);
    shard.by_age.push_back(key);
    if (shard.by_age.size() > kEntriesInShard) {
      shard.entries.erase(shard.by_age.front());
      shard.by_age.pop_front();
    }
    lock.unlock();
    const Count value = load(key);
    entry->set_value(value);
    return value;
  }

  [[nodiscard]] Count loads() const { return loads_; }

 private:
  using Entry = sinew::Promise<Count>;

  struct Shard {
    sinew::Mutex mutex;
    std::unordered_map<std::string, std::shared_ptr<Entry>> entries;
    std::deque<std::string> by_age;
  };

  Count load(const std::string& key) {
    ++loads_;
    sinew::sleep_for(200us);
    return sum_of_bytes(key);
  }

  std::array<Shard, 16> shards_;
  std::atomic<Count> loads_ = 0;
};

}  // namespace

double app_cache(Count requests) {
  const auto start = Clock::now();
  Cache cache;
  sinew::Scope clients;
  for (Count client = 0; client < kClients; ++client) {
    clients.go([&, client] {
      Random random(client);
      for (Count i = 0; i < requests / kClients; ++i) {
        const Count users = random.below(10) == 0 ? 100'000 : 1000;  // most ask for a few
        const std::string key = "user:" + std::to_string(random.below(users));
        check(cache.get(key) == sum_of_bytes(key), "wrong value");
        compute_nanoseconds(300);
      }
    });
  }
  clients.join();
  check(cache.loads() < requests / 4, "loads were not shared");
  return each(nanoseconds_since(start), requests);
}

}  // namespace bench
