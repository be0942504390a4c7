// Everything that programs see of the host.
#pragma once

#include "engine/host.hpp"

namespace sinew::js {

extern const Interface kBrick;
extern const Interface kThreading;

/// Defines the global names in the session's engine.
void install_api(Session& session);

/// Appends what print() shows for a value.
void append_printed(std::string& text, const Value& value);

}  // namespace sinew::js
