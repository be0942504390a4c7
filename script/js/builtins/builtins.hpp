// Everything that programs see of the host. Each file of this folder and of brick/ installs a part.
#pragma once

#include "js/engine/host_objects.hpp"

namespace sinew::js {

/// Defines the global names in the session's engine, by the calls below.
void install_api(Session& session);

void install_brick(Session& session);
void install_constants(Session& session);
/// What QtScript and TRIK add to the language's own objects, and the run's clock and seed.
void install_language(Session& session);
/// `script`, but for its files.
void install_script(Session& session);
/// After install_script(): its files and shell, and include().
void install_system(Session& session);
void install_threading(Session& session);

/// The calls of `script` that old programs make on `brick`.
void wait_for(Session& session, int milliseconds);
void repeat(Session& session, int milliseconds, const Value& function);
void enter_event_mode(Session& session);
void quit(Session& session);

/// Milliseconds by the run's clock.
double clock_time(Session& session);

/// Appends what print() shows for a value.
void append_printed(std::string& text, const Value& value);
/// A value as a prompt shows it, in a line or two.
[[nodiscard]] std::string inspect(const Value& value);

}  // namespace sinew::js
