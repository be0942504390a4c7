// One round: fresh schedulers, a few scenarios at once on them, a shutdown and an audit.
#pragma once

#include <deque>

#include "stress/scenario.hpp"

namespace sinew::stress {

/// The kinds of scenario to choose from, and what has been done so far.
struct Repertoire {
  struct Entry {
    Kind kind;
    Tally tally{};
    std::uint64_t runs = 0;
  };

  std::deque<Entry> entries;
  std::uint64_t rounds = 0;
  Count actors;
  Count threads;
  Count stackless;
  Count actors_cut_short;
  /// Of the last round that ran to its end. Shutdowns are aimed within that.
  Duration round_length = std::chrono::milliseconds(5);
};

/// The seed fixes every choice that does not depend on timing. A failure ends the process.
void play_round(std::uint64_t seed, Repertoire& repertoire);

}  // namespace sinew::stress
