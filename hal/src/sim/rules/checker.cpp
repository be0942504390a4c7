// Binds a world's rules to a simulator. Rules are evaluated with the model locked.
#include <sinew/hal/checker.hpp>
#include <sinew/hal/text.hpp>

#include "sim/rules/compiler.hpp"

namespace sinew::hal {
namespace {

const Rules& rules_of(const World& world) {
  if (!world.rules) throw std::invalid_argument("a Checker needs a world that has rules");
  return *world.rules;
}

}  // namespace

struct Checker::State {
  State(sim::Model& its_model, const Robot& robot, const std::string& score)
      : model(its_model),
        outputs(std::make_shared<sim::Outputs>(model)),
        objects(sim::make_objects(model, robot, *outputs)),
        evaluation(rules_of(model.world), score) {}

  void pass() { evaluation.pass(model.elapsed()); }

  sim::Model& model;
  const std::shared_ptr<sim::Outputs> outputs;
  const sim::Objects objects;
  sim::Evaluation evaluation;
  Duration time_limit{};
};

Checker::Checker(Simulator& simulator, const std::string& score)
    : state_(std::make_unique<State>(*simulator.model_, simulator.robot(), score)) {
  const Rules& rules = *state_->model.world.rules;
  sim::RuleCompiler compiler(rules, state_->objects, state_->evaluation);
  state_->time_limit = compiler.compile();
  if (!compiler.sets(score)) {
    rules.refuse(rules.root, "has no variable " + in_quotes(score) + " to take the points from");
  }
  state_->model.observers.push_back(state_->outputs);
}

Checker::~Checker() = default;

Duration Checker::time_limit() const noexcept { return state_->time_limit; }

bool Checker::check() {
  const auto lock = state_->model.lock_and_advance();
  state_->pass();
  return state_->evaluation.is_decided();
}

Verdict Checker::conclude(bool has_ended_by_itself) {
  const auto lock = state_->model.lock_and_advance();
  state_->pass();
  return state_->model.verdict.emplace(state_->evaluation.conclude(has_ended_by_itself));
}

}  // namespace sinew::hal
