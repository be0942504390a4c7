// What the programs of this folder tell their tests.
#pragma once

namespace sinew::test {

/// The exit status of one that this machine cannot run. Its standard output says why.
inline constexpr int kCannotRunHere = 77;

}  // namespace sinew::test
