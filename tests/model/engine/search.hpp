// Decides what happens in each execution: who runs next, and which loads are stale.
//
// First comes an exhaustive search. By default a thread runs until it blocks, and every load sees
// the latest store; each execution with no more than a bound of *deviations* from that is run once.
// Random executions follow, each from a seed of its own.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>

#include "model.hpp"

namespace model {

class Search {
 public:
  void plan(Effort effort, int first_seed) noexcept {
    bound_ = effort.bound;
    next_seed_ = first_seed;
    end_seed_ = first_seed + effort.runs;
    exhaustive_ = effort.bound > 0 || effort.is_calm();
  }

  void begin_execution() noexcept {
    depth_ = 0;
    deviations_ = 0;
    if (exhaustive_) return;
    random_.seed(static_cast<std::uint32_t>(next_seed_++) * 2654435761U + 1);
    visits_.fill(0);
    // No one mixture finds everything: some faults need lock step, and some one long pause.
    switch_odds_ = 2U << random(5);
    stall_odds_ = 8U << random(5);
    stale_odds_ = 2U << random(3);
  }

  /// Returns whether another is to be run.
  bool end_execution() noexcept {
    ++(exhaustive_ ? exhaustive_count_ : random_count_);
    if (exhaustive_) {
      length_ = depth_;
      while (length_ > 0 && ++trail_[length_ - 1].taken == trail_[length_ - 1].count) --length_;
      exhaustive_ = length_ > 0;
    }
    return exhaustive_ || next_seed_ < end_seed_;
  }

  [[nodiscard]] bool is_exhaustive() const noexcept { return exhaustive_; }
  [[nodiscard]] int seed() const noexcept { return next_seed_ - 1; }
  [[nodiscard]] long exhaustive_count() const noexcept { return exhaustive_count_; }
  [[nodiscard]] long random_count() const noexcept { return random_count_; }

  unsigned choose(unsigned count) noexcept {
    if (!exhaustive_) return random(count);
    if (depth_ == length_) trail_.at(length_++) = {.count = count, .taken = 0};
    const Choice choice = trail_[depth_++];
    assume(choice.count == count, "the check does not repeat itself");
    return choice.taken;
  }

  /// As choose(), but in the exhaustive search any answer but 0 is a deviation.
  unsigned deviate(unsigned count) noexcept {
    if (count == 1 || (exhaustive_ && deviations_ == bound_)) return 0;
    const unsigned taken = choose(count);
    deviations_ += taken != 0 ? 1 : 0;
    return taken;
  }

  bool may_switch() noexcept {
    return exhaustive_ ? deviations_ < bound_ : random(switch_odds_) == 0;
  }
  bool reads_stale() noexcept { return exhaustive_ ? deviate(2) != 0 : random(stale_odds_) == 0; }
  /// For what the exhaustive search leaves out, such as the failure of a weak compare-and-swap.
  bool by_chance(unsigned odds) noexcept { return !exhaustive_ && random(odds) == 0; }

  /// How long the running thread is held up at this place in the code. A place is the less likely
  /// the more often it has been passed, or loops would draw all the stalls.
  Time stall_at(std::uintptr_t place) noexcept {
    if (exhaustive_) return 0;
    std::uint16_t& visits = visits_[place % visits_.size()];
    return random(stall_odds_ * (1U + visits++)) == 0 ? delay() : 0;
  }
  /// From a few steps to 8 ms, which is long enough for a processor to be taken for stuck.
  Time delay() noexcept { return 1 + random(256U << random(16)); }

 private:
  struct Choice {
    unsigned count;
    unsigned taken;
  };

  unsigned random(unsigned count) noexcept {
    return static_cast<unsigned>(std::uint64_t{random_()} * count >> 32);
  }

  bool exhaustive_ = false;
  int bound_ = 0;
  int deviations_ = 0;
  std::array<Choice, 1 << 18> trail_{};  // the choices of this execution
  std::size_t depth_ = 0;                // how many have been made
  std::size_t length_ = 0;               // how many are fixed
  long exhaustive_count_ = 0;

  int next_seed_ = 0;
  int end_seed_ = 0;
  std::mt19937 random_;  // NOLINT(bugprone-random-generator-seed): each execution seeds it
  std::array<std::uint16_t, 2039> visits_{};
  unsigned switch_odds_ = 0;
  unsigned stall_odds_ = 0;
  unsigned stale_odds_ = 0;
  long random_count_ = 0;
};

inline Search search;

}  // namespace model
