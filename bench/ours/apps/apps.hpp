// Small programs, written as their authors would write them and never tuned for Sinew.
#pragma once

#include <string_view>

#include "measure.hpp"

namespace bench {

double app_batcher(Count lines);
double app_build(Count targets);
double app_cache(Count requests);
double app_chat(Count messages);
double app_crawler(Count pages);

/// Stands in for the work of sending or storing a text.
inline Count sum_of_bytes(std::string_view text) {
  Count sum = 0;
  for (const char byte : text) sum += byte;
  return sum;
}

}  // namespace bench
