// What only JavaScript programs see: print(), include(), and the changes to the language's own
// objects. Everything that another language would offer too is in api/.
#pragma once

#include "api/binding.hpp"
#include "js/thread/host_call.hpp"

namespace sinew::js {

using api::bind;
using api::table;

/// Defines all the global names of a new interpreter: those of this folder and those of api/.
void install_globals(Interpreter& interpreter);
/// Makes the lazy globals of api/globals.hpp visible.
void install_lazy_globals(Interpreter& interpreter);
/// Adds what QtScript and TRIK add to the language's own objects, and gives Date and Math.random()
/// the run's clock and seed.
void install_language(Interpreter& interpreter);

/// Appends what print() shows for a value.
void append_printed(std::string& text, const Value& value);
/// A value as a prompt shows it, in a line or two.
[[nodiscard]] std::string inspect(const Value& value);

}  // namespace sinew::js
