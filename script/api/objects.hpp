// The tables of the global objects, and the bindings that more than one file of api/ needs.
#pragma once

#include "api/binding.hpp"

namespace sinew::api {

// brick/brick.cpp, script.cpp and threading.cpp
[[nodiscard]] Members brick_members();
[[nodiscard]] Members script_members();
[[nodiscard]] Members threading_members();

// script.cpp. Old programs make these calls on `brick`.
void wait_for(Caller& caller, int milliseconds);
void repeat(Call& call, int milliseconds);
void enter_event_mode(Caller& caller);
void quit(Caller& caller);

// system.cpp
void read_all(Call& call, const std::string& name);
void write_text(Caller& caller, const std::string& name, const std::string& text);
void write_data(Caller& caller, const std::string& name, const std::vector<int>& numbers);
void remove_file(Caller& caller, const std::string& name);
void run_shell(Caller& caller, const std::string& command, std::optional<bool> awaited);

}  // namespace sinew::api
