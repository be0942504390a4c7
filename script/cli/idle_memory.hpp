// Shrinks the resident set of a server that has gone idle.
#pragma once

namespace sinew::cli {

/// If more than 7 MB is resident, frees the spare heap and unmaps the code of the program and its
/// libraries, most of which was needed only to load them, to draw or to run a script. The code
/// stays in the kernel's page cache, so its next use costs a minor fault and no read from the disk.
void release_idle_memory();

}  // namespace sinew::cli
