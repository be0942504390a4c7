// Hardware shadow stacks (Intel CET, Arm GCS), which the switch does not follow.
#pragma once

namespace sinew::coro {

/// Throws std::system_error, saying what to do, if the calling thread has one. The first return
/// after a switch would otherwise kill the process. Making a scheduler or a stack calls this.
void refuse_shadow_stack();

}  // namespace sinew::coro
