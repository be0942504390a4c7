// Sets up the simulator or the board from a command's options.
#include "cli/run_environment.hpp"

#include <random>
#include <sinew/hal/checker.hpp>
#include <sinew/js/board.hpp>
#include <sinew/serve/mail.hpp>

namespace sinew::cli {
namespace {

Options scheduling(const EnvironmentOptions& options) {
  if (options.realtime || options.on_board) return {.processors = 1, .seed = options.seed};
  return {.processors = 1, .virtual_time = true, .seed = options.seed.value_or(0)};
}

hal::World make_world(const EnvironmentOptions& options) {
  hal::World world =
      options.world ? hal::load_world(*options.world, options.javascript.encoding) : hal::World();
  std::string list;
  for (const std::string& item : world.unmodelled) list += (list.empty() ? "" : ", ") + item;
  if (!list.empty())
    print_message(options.world.value_or("") + ": warning: not simulated: " + list);
  if (options.wheels) std::tie(world.left_wheel, world.right_wheel) = *options.wheels;
  if (world.photos.empty()) world.photos = options.spare_photos;
  if (!options.keeps_rules) world.rules.reset();
  return world;
}

std::shared_ptr<const std::string> load_data(const std::string& path,
                                             const hal::Encoding& encoding) {
  // A task's data is a few lines, or a few photos written out as numbers.
  constexpr std::size_t kLimitInMib = 64;
  return std::make_shared<const std::string>(
      hal::read_text(hal::read_input_file(path, kLimitInMib), path, encoding));
}

/// What the configuration plugs into the ports for sensors and servos, which may be nothing.
std::map<std::string, std::string> sensors_and_servos(const std::string& folder,
                                                      const hal::Encoding& encoding) {
  std::map<std::string, std::string> model = hal::load_trik_model(folder, encoding);
  std::map<std::string, std::string> types;
  for (const char* const port :
       {"A1", "A2", "A3", "A4", "A5", "A6", "D1", "D2", "D3", "S1", "S2", "S3", "S4", "S5", "S6"}) {
    types[port] = model[port];
  }
  return types;
}

}  // namespace

void as_usage_error(const std::function<void()>& step) try {
  step();
} catch (const std::invalid_argument& error) {
  throw hal::InputError(std::string("sinew: ") + error.what());
} catch (const std::system_error& error) {
  throw hal::InputError(std::string("sinew: ") + error.what());
}

RunEnvironment::RunEnvironment(const EnvironmentOptions& options,
                               const std::function<void(RunEnvironment&)>& begin)
    : program_(options.program), javascript_(options.javascript), scheduler_(scheduling(options)) {
  javascript_.seed = options.seed.value_or(0);
  hal::World world;
  hal::SimulatorOptions simulation{.seed = javascript_.seed};
  if (options.on_board) {
    board_ = std::make_unique<hal::Trik>(options.config.value_or(hal::Trik::kStockFolder),
                                         javascript_.encoding);
    program_.sandbox = script::Sandbox::open();
    javascript_.bindings.push_back(js::buses_of(*board_));
    // On a real robot, users expect different random numbers at each start.
    if (!options.seed) javascript_.seed = static_cast<std::uint64_t>(std::random_device()());
  } else {
    world = make_world(options);
    simulation.script_units = options.units;
    simulation.photo_folder = options.photos;
    javascript_.clock_starts_at_zero = true;
    javascript_.print_limit = program_.sandbox.output_limit;
    if (options.data) javascript_.data = load_data(*options.data, javascript_.encoding);
    if (options.input) simulation.input = hal::load_input(*options.input, javascript_.encoding);
    // Times count from the program's start, which comes after the first evaluation of the rules.
    for (hal::TimedInput& input : simulation.input) {
      if (world.rules) input.time += hal::Checker::kPeriod;
    }
    if (options.config) {
      simulation.devices = sensors_and_servos(*options.config, javascript_.encoding);
      simulation.servo_types = hal::load_trik_servo_types(*options.config, javascript_.encoding);
    }
  }

  // The simulator takes its clock from the task that creates it. That task has the highest
  // priority, so that timed input cannot arrive before `begin` has run.
  const auto set_up = [&] {
    try {
      if (!board_) {
        simulator_ = std::make_unique<hal::Simulator>(std::move(world), std::move(simulation));
      }
      if (options.hull) robot().mailbox().set_hull(*options.hull);
    } catch (const hal::DeviceError& error) {
      throw hal::InputError(std::string("sinew: cannot set up the robot: ") + error.what());
    }
    if (options.networked && robot().find<hal::Mailbox>() != nullptr) attach_mail(options);
    if (begin) begin(*this);
  };
  const Shield shield;
  scheduler_.spawn({.priority = kMaxPriority}, set_up).join();
}

void RunEnvironment::attach_mail(const EnvironmentOptions& options) {
  serve::MailOptions mail{.or_next_port = !options.mailbox_port,
                          .allow_remote = program_.sandbox.allow_network,
                          .hull = options.hull};
  if (board_) {
    mail.port = static_cast<std::uint16_t>(board_->mailbox_port().value_or(mail.port));
    mail.memory_file = options.config.value_or(hal::Trik::kStockFolder) + "/sinew-mailbox.txt";
  }
  mail.port = options.mailbox_port.value_or(mail.port);
  as_usage_error([&] { serve::attach_mail_network(scheduler_, robot(), options.network, mail); });
}

}  // namespace sinew::cli
