#include "caches.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdio>
#include <map>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>

#include "cores.hpp"
#include "machine.hpp"
#include "measure.hpp"

namespace bench::machine {
namespace {

using namespace std::chrono_literals;

/// Gives a round trip over channels about the time that it really takes.
constexpr Time kAccess{125};
/// For a line to pass between two cores.
constexpr Time kMiss = 50ns;

constexpr std::size_t kLineSize = 64;
constexpr std::size_t kLinesInRegion = std::size_t{1} << 20;
constexpr std::size_t kRegions = (std::uint64_t{1} << 48) / kLineSize / kLinesInRegion;

constexpr std::size_t kMostTallies = std::size_t{1} << 24;

using Cores = std::bitset<kMostCores>;
enum class Owner : std::uint8_t { unknown, scheduler, workload };

/// The transfers of one line, while it had one owner.
struct Tally {
  Owner owner;
  Cores parties;
  Count transfers;
  Count locks;
  /// The code that made most of them, if any did: Boyer and Moore's majority vote.
  const void* site;
  Count votes;
};

struct Line {
  Cores holders;
  const Core* writer;                    // the one holder, if it has written the line
  std::array<std::uint32_t, 2> tallies;  // the scheduler's and the workload's; 0 is none
  Owner owner;
};

struct Range {
  std::uintptr_t begin;
  std::uintptr_t end;
  Owner owner;
};

// The simulator is called from malloc(), so it keeps everything in zeroed static or mapped memory.
constinit std::array<Line*, kRegions> regions{};
constinit std::span<Tally> tallies;  // empty until counting starts
constinit std::uint32_t tally_count = 0;
constinit std::array<Range, std::size_t{1} << 16> ranges{};
constinit std::size_t range_count = 0;

constinit Time counting_since{};
constinit Count membarriers = 0;

template <class T>
[[gnu::noinline]] std::span<T> map_zeroed(std::size_t count) {
  // Sinew calls mmap(), which system.cpp replaces. This is the C library's other name for it.
  void* const memory = mmap64(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  check(memory != MAP_FAILED, "no memory for the simulated caches");
  return {static_cast<T*>(memory), count};
}

std::uintptr_t number_of(const volatile void* address) {
  return reinterpret_cast<std::uintptr_t>(address);
}

[[gnu::always_inline]] inline Line& line_at(std::uintptr_t address) {
  const std::size_t index = address / kLineSize;
  Line*& region = regions[index / kLinesInRegion];
  if (region == nullptr) [[unlikely]] {
    region = map_zeroed<Line>(kLinesInRegion).data();
  }
  return region[index % kLinesInRegion];
}

void add_range(std::uintptr_t begin, std::size_t size, Owner owner) {
  check(range_count < ranges.size(), "too many mappings");
  ranges[range_count++] = {begin, begin + size, owner};
}

int add_module(dl_phdr_info* module, std::size_t /*size*/, void* /*data*/) {
  // The stacks of the processors' own threads are static in the simulator.
  const std::string_view name = module->dlpi_name;
  const bool is_schedulers =
      name.find("/libsinew_") != std::string_view::npos || name.ends_with("/libbench_machine.so");
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    add_range(module->dlpi_addr + segment.p_vaddr, segment.p_memsz,
              is_schedulers ? Owner::scheduler : Owner::workload);
  }
  return 0;
}

Owner owner_by_range(std::uintptr_t address) {
  if (range_count == 0) dl_iterate_phdr(add_module, nullptr);
  for (const Range& range : std::span(ranges.data(), range_count)) {
    if (range.begin <= address && address < range.end) return range.owner;
  }
  return Owner::scheduler;
}

void count_transfer(Line& line, std::uintptr_t address, const void* site, bool is_lock) {
  if (line.owner == Owner::unknown) line.owner = owner_by_range(address);
  std::uint32_t& index = line.tallies[line.owner == Owner::scheduler ? 0 : 1];
  if (index == 0) index = ++tally_count;
  check(index < tallies.size(), "too many lines have changed hands");
  Tally& tally = tallies[index];
  tally.owner = line.owner;
  tally.parties |= line.holders;
  ++tally.transfers;
  if (is_lock) ++tally.locks;
  if (tally.votes == 0) tally.site = site;
  tally.votes += tally.site == site ? 1 : -1;
}

/// The running core gets the line, from another core if any has it.
[[gnu::noinline]] void fetch(Line& line) {
  if (line.holders.any()) {
    keep_in_step();
    spend(kMiss);
    keep_in_step();
  }
  line.holders[this_core()] = true;
  line.writer = nullptr;
}

[[gnu::noinline]] void take(Line& line, std::uintptr_t address, const void* site, bool is_lock) {
  line.holders[this_core()] = false;
  fetch(line);
  if (!tallies.empty() && line.holders.count() > 1) count_transfer(line, address, site, is_lock);
  line.holders = Cores().set(this_core());
  line.writer = running_core();
}

[[gnu::always_inline]] inline void write_as(const volatile void* address, const void* site,
                                            bool is_lock) {
  spend(kAccess);
  Line& line = line_at(number_of(address));
  if (line.writer != running_core()) take(line, number_of(address), site, is_lock);
}

}  // namespace

void read(const volatile void* address) {
  spend(kAccess);
  Line& line = line_at(number_of(address));
  if (line.writer != running_core() && !line.holders[this_core()]) fetch(line);
}

void write(const volatile void* address, const void* site) { write_as(address, site, false); }
void write_lock(const volatile void* address, const void* site) { write_as(address, site, true); }

void note_allocation(const void* address, std::size_t size, const void* site) {
  const Owner owner = owner_by_range(number_of(site));
  const std::uintptr_t begin = number_of(address) / kLineSize * kLineSize;
  for (auto at = begin; at < number_of(address) + size; at += kLineSize) line_at(at).owner = owner;
}

void note_stacks(const void* address, std::size_t size) {
  if (range_count == 0) dl_iterate_phdr(add_module, nullptr);
  add_range(number_of(address), size, Owner::workload);
}

void note_membarrier() { ++membarriers; }

void start_counting() {
  tallies = map_zeroed<Tally>(kMostTallies);
  counting_since = now();
  membarriers = 0;
}

void print_counts(std::size_t quorum) {
  struct Sum {
    Count transfers = 0;
    Count locks = 0;
    Count hottest = 0;
  };
  std::map<std::tuple<const void*, Owner, bool>, Sum> sites;
  for (const Tally& tally : tallies.subspan(1, tally_count)) {
    Sum& sum = sites[{tally.site, tally.owner, tally.parties.count() >= quorum}];
    sum.transfers += tally.transfers;
    sum.locks += tally.locks;
    sum.hottest = std::max(sum.hottest, tally.transfers);
  }
  const auto elapsed = std::chrono::duration<double, std::nano>(now() - counting_since);
  std::printf(R"({"nanoseconds": %f, "most_transfers": %f, "membarriers": %ld, "sites": [)",
              elapsed.count(), elapsed / kMiss, membarriers);
  const char* separator = "";
  for (const auto& [key, sum] : sites) {
    const auto& [site, owner, by_all] = key;
    Dl_info module{};
    check(dladdr(site, &module) != 0, "a write came from no module");
    std::printf(R"(%s{"module": "%s", "offset": %lu, "schedulers": %d, "by_all": %d, )"
                R"("transfers": %ld, "locks": %ld, "hottest": %ld})",
                std::exchange(separator, ",\n"), module.dli_fname,
                number_of(site) - 1 - number_of(module.dli_fbase),
                static_cast<int>(owner == Owner::scheduler), static_cast<int>(by_all),
                sum.transfers, sum.locks, sum.hottest);
  }
  std::puts("]}");
}

}  // namespace bench::machine
