#include "stress/round.hpp"

#include <poll.h>

#include <sinew/descriptor.hpp>
#include <sinew/hosted.hpp>
#include <sinew/wait_group.hpp>

namespace sinew::stress {
namespace {

constexpr std::size_t kMostProcessors = 16;

/// Somebody else's event loop, on a thread of its own.
class Host {
 public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() {
    quit_.writer.close();
    thread_.join();
  }

  HostedScheduler scheduler;

 private:
  void loop() {
    std::array<pollfd, 2> polled{
        {{scheduler.descriptor(), POLLIN, 0}, {quit_.reader.number(), POLLIN, 0}}};
    while (polled[1].revents == 0) {
      scheduler.run_ready();
      const std::optional<TimePoint> deadline = scheduler.next_deadline();
      const auto left = std::clamp<Duration::rep>(
          (deadline.value_or(TimePoint::max()) - now()).count(), 0, 999'999'999);
      const timespec limit{.tv_sec = 0, .tv_nsec = static_cast<int>(left)};
      ppoll(polled.data(), polled.size(), deadline ? &limit : nullptr, nullptr);
    }
  }

  Pipe quit_;
  std::thread thread_{[this] { loop(); }};
};

enum class Second : std::uint8_t { none, ordinary, seeded, virtual_time, hosted };
constexpr std::array<const char*, 5> kSecondNames{"no", "an ordinary", "a seeded", "a virtual",
                                                  "a hosted"};

class Round {
 public:
  Round(std::uint64_t seed, Repertoire& repertoire);
  void play();

 private:
  struct Part {
    Role role;
    Repertoire::Entry* entry;
  };

  Options any_options(std::size_t most_processors);
  void make_schedulers(const Options& options);
  void cast(Repertoire::Entry& entry, std::size_t length);
  void start(const Part& part);
  Async<> perform(const Part& part, Actor& actor);
  void note_cut_short();
  void stop_schedulers(Dice dice) const;

  Repertoire& repertoire_;
  Dice dice_;
  /// Half the rounds keep to one scheduler's tasks, since only then do its locks stay biased.
  const bool is_mixed_ = dice_.one_in(2);
  const Second second_kind_ = is_mixed_ ? static_cast<Second>(dice_.below(5)) : Second::none;
  Stage stage_{.calm = 1 + dice_.magnitude(10),
               .stackless_in_two = dice_.below(3),
               .is_cut_short = dice_.one_in(3)};
  TimePoint cut_at_ = TimePoint::max();

  std::vector<std::unique_ptr<Scenario>> scenarios_;
  std::vector<Part> parts_;
  WaitGroup playing_;
  std::optional<Scheduler> first_;
  std::optional<Scheduler> second_;
  std::optional<Host> host_;
  std::vector<std::thread> threads_;
};

Round::Round(std::uint64_t seed, Repertoire& repertoire) : repertoire_(repertoire), dice_(seed) {
  const Options options = any_options(kMostProcessors);
  std::vector<Repertoire::Entry*> chosen(dice_.magnitude(3));
  std::string name = "the round with seed " + std::to_string(seed) + ":";
  for (Repertoire::Entry*& entry : chosen) {
    entry = &dice_.pick(repertoire.entries);
    (name += ' ') += entry->kind.name;
  }
  name_round(name + "; " + std::to_string(options.processors) + " to " +
             std::to_string(options.max_processors) + " processors, " +
             kSecondNames.at(static_cast<std::size_t>(second_kind_)) + " second scheduler" +
             (is_mixed_ ? ", plain threads" : "") + ", " + std::to_string(stage_.stackless_in_two) +
             " in 2 tasks stackless" + (stage_.is_cut_short ? ", stopped in mid-flight" : ""));

  make_schedulers(options);
  // A fidget takes as long as hundreds of operations, so calm rounds can afford more of those.
  const std::size_t length = dice_.between(1, is_mixed_ ? 8 : 24) * (stage_.calm / 2 + 2);
  for (Repertoire::Entry* const entry : chosen) cast(*entry, length);
}

Options Round::any_options(std::size_t most_processors) {
  Options options{.processors = dice_.between(1, dice_.one_in(2) ? 3 : most_processors)};
  options.max_processors = options.processors + (dice_.one_in(2) ? dice_.between(1, 4) : 0);
  options.max_helpers = dice_.magnitude(3);
  return options;
}

void Round::make_schedulers(const Options& options) {
  stage_.first = stage_.second = &first_.emplace(options);
  if (second_kind_ == Second::hosted) {
    stage_.second = &host_.emplace().scheduler;
  } else if (second_kind_ == Second::ordinary) {
    stage_.second = &second_.emplace(any_options(4));
  } else if (second_kind_ != Second::none) {
    stage_.second = &second_.emplace(
        Options{.virtual_time = second_kind_ == Second::virtual_time, .seed = dice_.next()});
  }
}

void Round::cast(Repertoire::Entry& entry, std::size_t length) {
  Casting casting{.dice = dice_, .stage = stage_, .length = length};
  scenarios_.push_back(entry.kind.make(casting));
  for (Role& role : casting.roles) {
    parts_.push_back({std::move(role), &entry});
    std::swap(parts_.back(), dice_.pick(parts_));
  }
  ++entry.runs;
}

void Round::play() {
  const TimePoint beginning = now();
  const Dice stoppers_dice(dice_.next());
  if (stage_.is_cut_short) {
    cut_at_ = beginning + repertoire_.round_length * dice_.magnitude(10) / 1024;
    threads_.emplace_back([&] {
      std::this_thread::sleep_until(cut_at_);
      stop_schedulers(stoppers_dice);
    });
  }
  for (const Part& part : parts_) start(part);
  playing_.wait();
  if (!stage_.is_cut_short) {
    stage_.first->join();
    stage_.second->join();
    // Capped, as one round in which the process was paused must not make the next wait as long.
    repertoire_.round_length = std::min<Duration>(now() - beginning, std::chrono::seconds(1));
  }
  // At once, so that plain threads which have used the schedulers may outlive them.
  if (stage_.is_cut_short) threads_.front().join();
  stop_schedulers(stoppers_dice);
  first_.reset();
  second_.reset();
  host_.reset();
  for (std::thread& thread : threads_) {
    if (thread.joinable()) thread.join();
  }
  for (const auto& scenario : scenarios_) scenario->audit(!stage_.is_cut_short);
}

void Round::start(const Part& part) {
  Actor actor(stage_, part.entry->tally, dice_.next());
  playing_.add();
  repertoire_.actors.add();
  if (is_mixed_ && !part.role.needs_task && dice_.one_in(4)) {
    repertoire_.threads.add();
    threads_.emplace_back(
        [this, &part, own = std::move(actor)]() mutable { wait(perform(part, own)); });
    return;
  }
  TaskOptions options = actor.any_options();
  options.name = part.entry->kind.name;
  options.daemon = dice_.one_in(8);
  Scheduler& scheduler = actor.any_scheduler();
  const TaskKind kind = actor.kind;
  if (kind == TaskKind::stackless) repertoire_.stackless.add();
  try {
    test::go_as(kind, scheduler, options,
                [this, &part, own = std::move(actor)]() mutable { return perform(part, own); });
  } catch (const Stopped&) {
    note_cut_short();
    playing_.done();
  }
}

Async<> Round::perform(const Part& part, Actor& actor) {
  try {
    if (current_processor() || !stage_.is_cut_short) {
      co_await part.role.play(actor);
    } else if (!with_deadline(cut_at_, [&] { wait(part.role.play(actor)); })) {
      note_cut_short();  // nothing else can cancel a plain thread
    }
  } catch (const Cancelled&) {
    note_cut_short();
  } catch (const Stopped&) {
    note_cut_short();
  } catch (const TaskCancelled&) {
    note_cut_short();
  }
  playing_.done();
}

void Round::note_cut_short() {
  require(stage_.is_cut_short, "an actor was cancelled or refused, and nobody had asked for that");
  repertoire_.actors_cut_short.add();
}

/// In either order, and sometimes while one of their tasks does the same.
void Round::stop_schedulers(Dice dice) const {
  std::array<Scheduler*, 2> both{stage_.first, stage_.second};
  if (dice.one_in(2)) std::swap(both[0], both[1]);
  if (dice.one_in(2)) {
    try {
      both[0]->go([target = dice.pick(both)] { target->stop(); });
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): it has been stopped already
    }
  }
  for (Scheduler* const scheduler : both) scheduler->stop();
}

}  // namespace

void play_round(std::uint64_t seed, Repertoire& repertoire) {
  Round(seed, repertoire).play();
  ++repertoire.rounds;
}

}  // namespace sinew::stress
