#include "cap.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "support/allocator.hpp"

namespace sinew::test {
namespace {

const auto kPage = static_cast<std::size_t>(getpagesize());

void* map(std::size_t bytes, int protection) {
  void* const memory = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory != MAP_FAILED ? memory : nullptr;
}

/// Refuses the allocation after the allowance and, if `lasts`, every later one.
class Allocations final : public Cap {
 public:
  constexpr explicit Allocations(bool lasts) : lasts_(lasts) {}

  void impose(std::size_t allowance) override {
    left_ = static_cast<long>(allowance);
    imposed = this;
  }
  void lift() override { imposed = nullptr; }
  [[nodiscard]] bool has_refused() const override { return left_ < 0; }

  static bool allows_another() {
    Allocations* const cap = imposed;
    if (cap == nullptr) return true;
    const long left = --cap->left_;
    return cap->lasts_ ? left >= 0 : left != -1;
  }

 private:
  static inline constinit std::atomic<Allocations*> imposed{nullptr};
  bool lasts_;
  std::atomic<long> left_{0};
};

/// Holds all the mappings that the kernel allows, but for a few.
class Mappings final : public Cap {
 public:
  Mappings() { pages_.reserve(kMost); }

  void impose(std::size_t allowance) override {
    while (pages_.size() < kMost) {
      // Neighbours of one protection would merge.
      void* const page = map(kPage, pages_.size() % 2 == 0 ? PROT_READ : PROT_NONE);
      if (page == nullptr) break;
      pages_.push_back(page);
    }
    give_back(allowance + (std::max(allowance, kExact) - kExact) * kExact);
  }
  void lift() override { give_back(kPlenty); }

 private:
  /// A machine that allows more than this would take too long.
  static constexpr std::size_t kMost = 300'000;
  /// Each trial takes a tenth of a second, so above this the allowance grows in strides.
  static constexpr std::size_t kExact = 18;
  static constexpr std::size_t kPlenty = 1000;

  void give_back(std::size_t count) {
    for (; count > 0; --count, pages_.pop_back()) munmap(pages_.back(), kPage);
  }

  std::vector<void*> pages_;
};

class Limit final : public Cap {
 public:
  using Resource = decltype(RLIMIT_AS);
  Limit(Resource resource, rlim_t (*limit_for)(std::size_t allowance))
      : resource_(resource), limit_for_(limit_for) {
    getrlimit(resource, &before_);
  }

  void impose(std::size_t allowance) override {
    const rlimit limit{std::min(limit_for_(allowance), before_.rlim_cur), before_.rlim_max};
    setrlimit(resource_, &limit);
  }
  void lift() override { setrlimit(resource_, &before_); }

 private:
  Resource resource_;
  rlim_t (*limit_for_)(std::size_t);
  rlimit before_{};
};

rlim_t address_space_for(std::size_t allowance) {
  constexpr std::size_t kStep = 768 << 10;
  if (allowance == 0) return 0;
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * kPage + allowance * kStep;
}

/// The limit counts all of a user's threads, of which there may be any number elsewhere.
rlim_t threads_for(std::size_t allowance) { return allowance < 10 ? allowance : RLIM_INFINITY; }

rlim_t descriptors_for(std::size_t allowance) {
  int lowest_free = 0;
  while (fcntl(lowest_free, F_GETFD) != -1) ++lowest_free;
  return static_cast<rlim_t>(lowest_free) + allowance;
}

bool can_map() { return map(1 << 20, PROT_READ | PROT_WRITE) != nullptr; }

bool can_allocate() {
  void* volatile const block = std::malloc(1);
  std::free(block);
  return block != nullptr;
}

bool can_start_a_thread() {
  pthread_t thread{};
  return pthread_create(&thread, nullptr, [](void* none) { return none; }, nullptr) == 0;
}

Cap* if_enforced(Cap& cap, bool (*can_take_more)()) {
  cap.impose(0);
  const bool enforced = !can_take_more();
  cap.lift();
  return enforced ? &cap : nullptr;
}

}  // namespace

/// glibc aborts if it cannot record a thread_local's destructor. Sinew frees a larger block just
/// before, which a real allocator can give out again, so this one does not refuse either.
constinit thread_local bool is_recording_a_destructor = false;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __cxa_thread_atexit_impl(void (*destructor)(void*), void* object, void* library);
extern "C" int __cxa_thread_atexit(void (*destructor)(void*), void* object,
                                   void* library) noexcept {
  is_recording_a_destructor = true;
  const int result = __cxa_thread_atexit_impl(destructor, object, library);
  is_recording_a_destructor = false;
  return result;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

bool on_allocation() noexcept { return is_recording_a_destructor || Allocations::allows_another(); }

Cap* Cap::named(std::string_view name) {
  if (name.ends_with("allocation") || name == "allocations") {
    return if_enforced(*new Allocations(name == "allocations"), can_allocate);
  }
  if (name == "address-space")
    return if_enforced(*new Limit(RLIMIT_AS, address_space_for), can_map);
  if (name == "mappings") return if_enforced(*new Mappings, can_map);
  if (name == "threads") {
    constexpr uid_t kNobody = 65534;
    if (getuid() == 0 && setuid(kNobody) != 0) return nullptr;  // the limit does not bind root
    return if_enforced(*new Limit(RLIMIT_NPROC, threads_for), can_start_a_thread);
  }
  if (name != "descriptors") std::abort();
  return if_enforced(*new Limit(RLIMIT_NOFILE, descriptors_for), [] { return dup(0) >= 0; });
}

}  // namespace sinew::test
