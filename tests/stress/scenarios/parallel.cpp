// Each body of a parallel call runs once, in a call that returns, and none runs after its call.
#include <sinew/parallel.hpp>
#include <sinew/select.hpp>
#include <sinew/wait_group.hpp>

#include "stress/scenario.hpp"

namespace sinew::stress {
namespace {

/// Nested parallel calls that cover a range of numbers. Some fail, time out or are cancelled.
class Quarry final : public Scenario {
 public:
  explicit Quarry(Casting& casting) : size_(std::min(casting.length, kLargest)) {
    casting.add(casting.dice.between(1, 3), this, &Quarry::work, true);
  }

 private:
  /// ThreadSanitizer takes most of a megabyte for each task that has begun.
  static constexpr std::size_t kLargest = 200;

  struct Collapse {};

  /// The numbers that some bodies have covered. Only neighbours can be combined, and only in order.
  struct Covered {
    Covered operator+(const Covered& right) const {
      require(last.id() == right.first, "a body was lost, run twice or combined out of order");
      return {first, Token(right.last.id())};
    }
    std::size_t first;
    Token last;
  };

  /// Counts the bodies of one call that are running.
  struct Presence {
    explicit Presence(Count& running) : count(running) { count.add(); }
    Presence(const Presence&) = delete;
    Presence& operator=(const Presence&) = delete;
    ~Presence() { count.subtract(); }
    Count& count;
  };

  Async<> work(Actor& actor, std::size_t /*index*/) {
    const auto plain = [&] {
      Actor own = actor.offspring();
      require(cover(own, 0, size_).last.id() == size_, "a call returned before its end");
    };
    co_await actor.insist(plain, [&]() -> Async<> { co_return plain(); });
  }

  static Covered cover(Actor& actor, std::size_t first, std::size_t last) {
    actor.kind = TaskKind::stackful;  // a body cannot suspend a coroutine
    wait(actor.step());
    if (last - first == 1) return {first, Token(last)};
    if (actor.dice.one_in(8)) collapse(actor);
    if (actor.dice.one_in(4)) return cover_by_loop(actor, first, last);

    const std::size_t middle = actor.dice.between(first + 1, last - 1);
    Actor other = actor.offspring();
    std::optional<Covered> left;
    std::optional<Covered> right;
    WaitGroup right_has_begun(1);
    const bool waits = actor.dice.one_in(8);
    parallel_invoke(
        [&] {
          if (waits) right_has_begun.wait();
          left.emplace(cover(actor, first, middle));
        },
        [&] {
          right_has_begun.done();
          right.emplace(cover(other, middle, last));
        });
    return left.value() + right.value();  // NOLINT(bugprone-unchecked-optional-access)
  }

  static Covered cover_by_loop(Actor& actor, std::size_t first, std::size_t last) {
    std::vector<Actor> actors = crew(actor, last - first);
    return parallel_reduce(first, last, Covered{first, Token(first)}, [&](std::size_t number) {
      return cover(actors[number - first], number, number + 1);
    });
  }

  /// One body fails, and those before it wait until that cancels them.
  static void collapse(Actor& actor) {
    std::vector<Actor> actors = crew(actor, actor.dice.between(2, 6));
    const std::size_t failing = actor.dice.below(actors.size());
    Count running;
    try {
      parallel_for(0, actors.size(), [&](std::size_t index) {
        const Presence presence(running);
        cover(actors[index], 0, 2);
        if (index == failing) throw Collapse{};
        if (index < failing) wait_any({});
      });
      require(false, "an error was lost");
    } catch (const Collapse&) {
      require(running.get() == 0, "a call threw while one of its bodies was running");
    }
  }

  static std::vector<Actor> crew(Actor& actor, std::size_t size) {
    std::vector<Actor> actors;
    while (actors.size() < size) actors.push_back(actor.offspring());
    return actors;
  }

  std::size_t size_;
};

}  // namespace

std::vector<Kind> parallel_scenarios() { return {kind<Quarry>("quarry")}; }

}  // namespace sinew::stress
