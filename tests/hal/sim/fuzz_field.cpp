// A libFuzzer target for Studio's projects, worlds and rules. fuzz.sh builds and runs it.
#include <sinew/hal/checker.hpp>
#include <sinew/hal/project.hpp>
#include <sinew/sinew.hpp>

namespace {

using namespace sinew::hal;

/// Gives the rules something to look at.
void judge(World world) {
  if (!world.rules) return;
  Simulator simulator(std::move(world));
  Checker checker(simulator);
  Robot& robot = simulator.robot();
  for (int pass = 0; pass < 4 && !checker.check(); ++pass) {
    robot.motor("M3").set_power(30 * pass);
    robot.display().add_label("12", pass, 0);
    robot.display().draw_ellipse(INT32_MIN, 5, INT32_MAX, pass);
    sinew::sleep_for(Checker::kPeriod);
  }
  checker.conclude(true);
  static_cast<void>(to_json(simulator.report()));
}

void read(std::string_view bytes) try {
  if (bytes.starts_with('<')) return judge(parse_world(bytes, "/none/f.xml"));
  const Project project(bytes, "/none/p.qrs");
  if (project.has_world()) judge(project.world());
  static_cast<void>(project.program());
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static sinew::Scheduler scheduler({.processors = 1, .virtual_time = true});
  scheduler.spawn({.stack_size = 8 << 20}, [=] { read({data, size}); }).join();
  return 0;
}
