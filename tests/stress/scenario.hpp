// A few actors who share some objects, and know what must hold of them at the end.
//
// A scenario must end by itself whatever the order and priorities of its actors, so none may poll
// without waiting. Any wait may throw, and what is conserved must survive that.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "stress/actor.hpp"

namespace sinew::stress {

struct Role {
  std::function<Async<>(Actor&)> play;
  /// Otherwise it may be given a plain thread.
  bool needs_task = false;
};

/// What a scenario's constructor is given, and adds its roles to.
struct Casting {
  Dice& dice;
  const Stage& stage;
  /// About how many operations each actor should make.
  std::size_t length;
  std::vector<Role> roles{};

  /// Each is given its number, from 0.
  template <class Self>
  void add(std::size_t count, Self* self, Async<> (Self::*play)(Actor&, std::size_t),
           bool needs_task = false) {
    add(
        count, [=](Actor& actor, std::size_t index) { return (self->*play)(actor, index); },
        needs_task);
  }
  void add(std::size_t count, const std::function<Async<>(Actor&, std::size_t)>& play,
           bool needs_task) {
    for (std::size_t index = 0; index < count; ++index) {
      roles.push_back({[=](Actor& actor) { return play(actor, index); }, needs_task});
    }
  }
};

class Scenario {
 public:
  Scenario() = default;
  Scenario(const Scenario&) = delete;
  Scenario& operator=(const Scenario&) = delete;
  virtual ~Scenario() = default;

  /// Called when the schedulers and threads are gone. It is whole if nobody stopped it.
  virtual void audit(bool /*is_whole*/) {}
};

struct Kind {
  std::string_view name;
  std::unique_ptr<Scenario> (*make)(Casting&);
};

template <class Made>
constexpr Kind kind(std::string_view name) {
  return {name, [](Casting& casting) -> std::unique_ptr<Scenario> {
            return std::make_unique<Made>(casting);
          }};
}

std::vector<Kind> channel_scenarios();
std::vector<Kind> io_scenarios();
std::vector<Kind> lock_scenarios();
std::vector<Kind> parallel_scenarios();
std::vector<Kind> task_scenarios();
std::vector<Kind> time_scenarios();

}  // namespace sinew::stress
