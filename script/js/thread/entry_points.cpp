#include <sinew/js/javascript.hpp>

#include "js/builtins/builtins.hpp"
#include "js/thread/top_level.hpp"

namespace sinew::js {

script::Body main_thread(Source source, const Options& options) {
  return [file = std::make_shared<const Source>(std::move(source)), options](script::Thread& self) {
    check_size(file->file(), file->text().size(), options.source_limit);
    TopLevel::run_main(self, std::make_shared<Shared>(file, options));
  };
}

script::Body direct_command(Source source, const Options& options,
                            std::function<void(const std::string&)> show) {
  return [source = std::move(source), options, show = std::move(show)](script::Thread& self) {
    check_size(source.file(), source.text().size(), options.source_limit);
    Session* const known = Session::of(self);
    Session& session =
        known != nullptr ? *known : Session::open(self, std::make_shared<Shared>(nullptr, options));
    session.guard([&] {
      Engine& engine = session.engine();
      const Value result =
          engine.run(compile_part(engine, source, session.remarker(), Scoping::global));
      session.settle(engine.undefined());
      if (show && !JS_IsUndefined(result.raw())) show(inspect(result));
    });
  };
}

}  // namespace sinew::js
