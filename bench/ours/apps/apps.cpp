#include "apps.hpp"

#include "../row.hpp"

namespace bench {

std::vector<Row> app_rows() {
  return {
      {"app_batcher", {1, 2}, 200'000, "ns", in_task<app_batcher>},
      {"app_build", {1, 2}, 30'000, "ns", in_task<app_build>},
      {"app_cache", {1, 2}, 400'000, "ns", in_task<app_cache>},
      {"app_chat", {1, 2}, 50'000, "ns", in_task<app_chat>},
      {"app_crawler", {1, 2}, 40'000, "ns", in_task<app_crawler>},
  };
}

}  // namespace bench
