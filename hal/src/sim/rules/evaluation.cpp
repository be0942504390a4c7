// Orders the events, makes the passes, and turns what the triggers report into a verdict.
#include "sim/rules/evaluation.hpp"

#include <boost/nowide/utf/convert.hpp>
#include <sinew/hal/text.hpp>

namespace sinew::hal::sim {
namespace {

/// A note keeps this much of a text, so that a verdict's size is bounded.
constexpr std::size_t kLongestNote = 1024;

bool is_init(const RuleElement& rule) { return rule.tag == "init" || rule.tag == "initialization"; }

/// Studio's events run in descending order of this. It gives a rule without an id a random one in
/// braces, and <init> an empty one.
std::u16string sort_key(const RuleEvent& event) {
  const std::string id = is_init(*event.element) ? "" : event.id.empty() ? "{" : event.id;
  return boost::nowide::utf::convert_string<char16_t>(id.data(), id.data() + id.size());
}

}  // namespace

Evaluation::Evaluation(const Rules& rules, const std::string& score) : score_(variable(score)) {
  verdict_.file = rules.file;
  std::multimap<std::u16string, RuleEvent, std::greater<>> sorted;  // ties stay in the file's order
  for (const RuleElement& rule : rules.root.children) {
    RuleEvent event{&rule};
    const auto id = rule.attributes.find("id");
    if (id != rule.attributes.end() && !is_init(rule)) event.id = id->second;
    const auto added = sorted.emplace(sort_key(event), event);
    if (added == sorted.begin() || std::prev(added)->first != added->first) continue;
    if (is_init(rule))
      rules.refuse(rule, "comes a second time; put all its triggers into the first");
    if (!event.id.empty() && std::prev(added)->second.id == event.id) {
      rules.refuse(rule, "has the id " + in_quotes(event.id) + " of an earlier rule");
    }
  }
  for (const auto& [key, event] : sorted) events_.push_back(event);
  for (RuleEvent& event : events_) by_id_[event.id] = &event;
  by_id_.erase("");
}

RuleEvent* Evaluation::find_event(std::string_view id) const {
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? found->second : nullptr;
}

// An event that is armed during a pass waits for the next, but one that is dropped is skipped.
void Evaluation::pass(Duration time) {
  time_ = time;
  due_.clear();
  for (RuleEvent& event : events_) {
    if (event.is_armed) due_.push_back(&event);
  }
  for (RuleEvent* const event : due_) check(*event);
}

void Evaluation::check(RuleEvent& event) {
  const RuleEvent* const outer = std::exchange(current_, &event);
  const bool fires = event.is_armed && event.condition();
  if (fires && !event.keeps_firing) firings_.add(time_, note(RuleNote::Kind::fired, {}));
  if (fires) event.trigger();
  if (fires && event.drops_on_fire) event.is_armed = false;
  event.keeps_firing = fires && event.is_armed;
  current_ = outer;
}

void Evaluation::arm(RuleEvent& event) const noexcept {
  event.is_armed = true;
  event.armed_at = clock();
}

void Evaluation::succeed(bool is_deferred) {
  if (is_deferred) {
    deferred_ = current_;
    return;
  }
  // In Studio an on_success event that reports a success itself would never return.
  if (std::exchange(is_in_success_, true)) return;
  constexpr std::string_view kPrefix = "on_success";
  for (auto at = by_id_.lower_bound(kPrefix); at != by_id_.end() && at->first.starts_with(kPrefix);
       ++at) {
    arm(*at->second);
    check(*at->second);
  }
  is_in_success_ = false;
  decide(RuleNote::Kind::success, "The task was accomplished");
}

void Evaluation::fail(const std::string& reason) { decide(RuleNote::Kind::failure, reason); }

// Studio can report both in one run. The first failure then decides, as in TRIK's grading scripts.
// It records the score at each report, so the points are those of the last.
void Evaluation::decide(RuleNote::Kind kind, const std::string& reason) {
  const bool is_failure = kind == RuleNote::Kind::failure;
  notes_.add(time_, note(kind, reason));
  verdict_.points = to_double(score_);
  if (!is_decided() || (is_failure && !has_failed_)) {
    verdict_.passed = !is_failure;
    verdict_.time = time_;
    verdict_.cause = note(kind, reason);
  }
  (is_failure ? has_failed_ : has_succeeded_) = true;
}

void Evaluation::say(RuleNote::Kind kind, const std::string& text) {
  if (text.empty()) return;
  notes_.add(time_, note(kind, text));
  if (kind == RuleNote::Kind::message) last_message_ = shortened(text, kLongestNote);
}

void Evaluation::report_error(const RuleElement& where, const std::string& cause) {
  if (!faulty_.insert(&where).second) return;
  RuleNote error = note(RuleNote::Kind::error, cause);
  error.line = where.line;
  notes_.add(time_, std::move(error));
}

RuleNote Evaluation::note(RuleNote::Kind kind, const std::string& text) const {
  RuleNote made{kind, shortened(text, kLongestNote)};
  if (current_ == nullptr) return made;
  const RuleElement& element = *current_->element;
  made.rule = shortened(current_->id.empty() ? element.name : current_->id, kLongestNote);
  made.line = element.line;
  return made;
}

Verdict Evaluation::conclude(bool has_ended_by_itself) {
  if (!is_decided() && deferred_ != nullptr && has_ended_by_itself) {
    current_ = deferred_;
    succeed(false);
  } else if (!is_decided()) {
    fail(has_ended_by_itself ? "Program has finished, but the task is not accomplished."
                             : "Program did not finish, and the task is not accomplished.");
  }
  // Many fields give their points only in a message.
  if (verdict_.passed && !last_message_.empty()) verdict_.cause.text = last_message_;
  verdict_.notes = notes_.history();
  verdict_.firings = firings_.history();
  return verdict_;
}

}  // namespace sinew::hal::sim
