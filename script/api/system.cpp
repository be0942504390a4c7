// What reaches beyond the robot: the files and the shell of `script`, and include().
//
// TRIK's runtime is silent when one of these fails, and programs rely on going on. So a failure is
// a notice, and no error.
#include <sinew/blocking.hpp>
#include <sinew/cancel.hpp>
#include <sinew/process.hpp>
#include <sinew/sleep.hpp>

#include "api/binding.hpp"
#include "api/files.hpp"
#include "js/builtins/builtins.hpp"

namespace sinew::js {
namespace {

using namespace std::chrono_literals;

/// A quick command takes no virtual time, so that the run repeats. A slow one goes on at the pace
/// of the real clock, so that other threads, and a time limit, can end it.
constexpr Duration kQuickCommand = 250ms;
/// How soon a command in virtual time notices a stop.
constexpr Duration kLookEvery = 2ms;
/// The text of more than this many included files is not kept for errors to quote.
constexpr std::size_t kMostSources = 16;

template <class Call>
void remark_on_failure(Session& session, Call call) {
  try {
    call();
  } catch (const std::system_error& error) {
    session.remark(error.what());
  }
}

/// Empty, with a notice, if the file cannot be read.
std::string read_file(Session& session, const std::string& name) {
  std::string bytes;
  remark_on_failure(session, [&] {
    const std::optional<std::string> path = Files::of(session).find(name);
    if (!path) return session.remark("there is no file to read: " + name);
    // The text is held twice, and the engine may need two bytes for each of its own.
    const Allowance& memory = *session.shared().memory;
    try {
      bytes = Files::read(*path, (memory.limit - std::min(memory.used, memory.limit)) / 3);
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::file_too_large) throw;
      throw std::length_error("out of memory: " + name + " is too large to read");
    }
  });
  return hal::read_text(bytes, name, session.shared().options.encoding);
}

Value lines_of(Engine& engine, std::string_view text) {
  Value lines = engine.make_array();
  for (std::uint32_t count = 0; !text.empty(); ++count) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    lines.define(count, engine.make(text.substr(0, length)));
    text.remove_prefix(length);
  }
  return lines;
}

Value read_all(Session& session, const std::string& name) {
  const std::shared_ptr<const std::string>& data = session.shared().options.data;
  if (!data) return lines_of(session.engine(), read_file(session, name));
  session.charge_turn();
  return lines_of(session.engine(), *data);
}

void write_bytes(Session& session, const std::string& name, const std::string& bytes) {
  remark_on_failure(session, [&] { Files::of(session).append(name, bytes); });
}

// In the encoding in which it will be read back.
void write_text(Session& session, const std::string& name, const std::string& text) {
  write_bytes(session, name, hal::encode_text(text, session.shared().options.encoding));
}

void write_data(Session& session, const std::string& name, const std::vector<int>& numbers) {
  std::string bytes(numbers.size(), '\0');
  std::ranges::transform(numbers, bytes.begin(), [](int n) { return static_cast<char>(n); });
  write_bytes(session, name, bytes);
}

void remove_file(Session& session, const std::string& name) {
  remark_on_failure(session, [&] { Files::of(session).remove(name); });
}

// Virtual time stands still only during blocking().
void await_end(const Process& process) {
  if (!time_is_virtual()) return static_cast<void>(process.wait());
  const auto ends_soon = [&] { return with_timeout(kLookEvery, [&] { process.wait(); }); };
  for (Duration waited{0}; !blocking(ends_soon); waited += kLookEvery) {
    if (waited >= kQuickCommand) sleep_for(kLookEvery);
  }
}

// Standard output is for print() alone. A command that is not awaited is the grandchild of this
// process, so that it can outlive the program and leave no zombie.
void run_shell(Session& session, const std::string& command, std::optional<bool> awaited) {
  session.charge_turn();
  if (!session.thread().options().sandbox.allow_shell) {
    return session.remark("the shell is not allowed, so this was not run: " + command);
  }
  const char* const starter =
      awaited.value_or(false) ? R"(exec sh -c -- "$0" >&2)" : R"(sh -c -- "$0" >&2 &)";
  remark_on_failure(session, [&] {
    await_end(Process({"sh", "-c", starter, command}, {.input = Stream::null, .own_group = true}));
  });
}

void include(Session& session, const std::string& name) {
  Shared& shared = session.shared();
  const std::optional<std::string> path = Files::of(session).find_library(name);
  if (!path) throw std::runtime_error("cannot include \"" + name + "\": there is no such file");
  const auto source = std::make_shared<Source>(
      name, Files::read(*path, shared.options.source_limit), shared.options.encoding);
  if (shared.sources.size() < kMostSources) shared.sources.emplace(name, source);
  Engine& engine = session.engine();
  engine.run(compile_part(engine, *source, session.remarker(), Scoping::local)).call();
}

constexpr auto kSystem = table(                        //
    bind<read_all>("readAll"),                         //
    bind<write_text>("writeToFile", InPass::skipped),  //
    bind<write_data>("writeData", InPass::skipped),    //
    bind<remove_file>("removeFile", InPass::skipped),  //
    bind<run_shell>("system", InPass::skipped));

constexpr auto kInclude = table(bind<include>("include"));

}  // namespace

void install_system(Session& session) {
  const Value global = session.engine().global();
  session.hosts().add_members(global.get("script"), {kSystem.members}, JS_PROP_C_W_E);
  extend(session, global, kInclude);
}

}  // namespace sinew::js
