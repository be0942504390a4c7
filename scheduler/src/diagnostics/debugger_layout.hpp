// What gdb/sinew-gdb.py needs in order to find the tasks of a process or a core file.
#pragma once

namespace sinew::detail {

class Processor;

/// Only the first call does anything, since all processors are laid out alike.
void describe_layout_for_debuggers(const Processor& processor) noexcept;

}  // namespace sinew::detail
