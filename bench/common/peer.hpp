// The command line of a peer's program, which README.md describes.
#pragma once

#include <cstdio>
#include <map>
#include <span>
#include <string>

#include "measure.hpp"

namespace bench {

using PeerWorkloads = std::map<std::string, double (*)(Count)>;

/// `Runtime(processors, configuration)` sets the peer up for as long as it exists.
template <class Runtime>
int peer_main(std::span<char*> arguments, const PeerWorkloads& workloads) {
  if (arguments.size() == 1) {
    for (const auto& workload : workloads) std::puts(workload.first.c_str());
    return 0;
  }
  check(arguments.size() == 6 && workloads.contains(arguments[1]),
        "arguments: WORKLOAD PROCESSORS WARM_UP COUNT CONFIGURATION, or none to list workloads");
  const auto workload = workloads.at(arguments[1]);
  [[maybe_unused]] Runtime runtime(std::stoi(arguments[2]), arguments[5]);
  if (const Count warm_up = std::stoll(arguments[3]); warm_up > 0) workload(warm_up);
  const double value = workload(std::stoll(arguments[4]));
  std::printf("%f %f\n", value, peak_mib());
  return 0;
}

}  // namespace bench
