// The public functions of <sinew/js/javascript.hpp> and <sinew/js/board.hpp>.
#include <sinew/js/board.hpp>

#include "api/brick/devices.hpp"
#include "js/builtins/builtins.hpp"
#include "js/thread/top_level.hpp"

namespace sinew::js {

script::Body main_thread(Source source, const Options& options) {
  return [file = std::make_shared<const Source>(std::move(source)), options](script::Thread& self) {
    check_size(file->file(), file->text().size(), options.source_limit);
    TopLevel::run_main(self, std::make_shared<LoadedProgram>(file, options));
  };
}

script::Body direct_command(Source source, const Options& options,
                            std::function<void(const std::string&)> show) {
  return [source = std::move(source), options, show = std::move(show)](script::Thread& self) {
    check_size(source.file(), source.text().size(), options.source_limit);
    const auto* const known = std::any_cast<std::shared_ptr<Interpreter>>(&self.attachment());
    Interpreter& interpreter =
        known != nullptr
            ? **known
            : Interpreter::open(self, std::make_shared<LoadedProgram>(nullptr, options));
    interpreter.errors.guard([&] {
      Engine& engine = interpreter.engine;
      const Value result = engine.run(compile_part(engine, source, interpreter, Scoping::global));
      interpreter.events.settle(engine.undefined());
      if (show && !JS_IsUndefined(result.raw())) show(inspect(result));
    });
  };
}

std::function<void(api::Caller&)> buses_of(hal::Trik& board) {
  return [&board](api::Caller& caller) { caller.program().state<api::Buses>().board = &board; };
}

}  // namespace sinew::js
