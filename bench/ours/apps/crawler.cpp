// A web crawler: a task for each new link, a limit on the fetches in flight, and one set of the
// pages that have been seen.

#include <atomic>
#include <mutex>
#include <sinew/mutex.hpp>
#include <sinew/scope.hpp>
#include <sinew/semaphore.hpp>
#include <sinew/sleep.hpp>
#include <string>
#include <unordered_set>

#include "apps.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kSite = "https://example.org/page/";

std::string url_of(Count page) { return std::string(kSite) + std::to_string(page); }

class Crawler {
 public:
  explicit Crawler(Count pages) : pages_(pages) {}

  /// Returns the sum of the numbers of the pages that it fetched.
  Count crawl() {
    follow(url_of(0));
    tasks_.join();
    return fetched_;
  }

 private:
  /// A page links to the next, so that all can be reached, and to five others.
  std::vector<std::string> fetch(const std::string& url) {
    sinew::sleep_for(200us);
    compute(2);
    const Count page = std::stoll(url.substr(kSite.size()));
    fetched_ += page;
    std::vector<std::string> links{url_of((page + 1) % pages_)};
    for (Random random(page); links.size() < 6;) links.push_back(url_of(random.below(pages_)));
    return links;
  }

  void follow(const std::string& url) {
    {
      const std::lock_guard lock(mutex_);
      if (!seen_.insert(url).second) return;
    }
    tasks_.go([this, url] {
      connections_.acquire();
      const std::vector<std::string> links = fetch(url);
      connections_.release();
      for (const std::string& link : links) follow(link);
    });
  }

  const Count pages_;
  std::atomic<Count> fetched_ = 0;
  sinew::Semaphore connections_{256};
  sinew::Mutex mutex_;
  std::unordered_set<std::string> seen_;
  sinew::Scope tasks_;
};

}  // namespace

double app_crawler(Count pages) {
  const auto start = Clock::now();
  Crawler crawler(pages);
  check(crawler.crawl() == sum_below(pages), "a page was not fetched once");
  return each(nanoseconds_since(start), pages);
}

}  // namespace bench
