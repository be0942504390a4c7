#include "row.hpp"

namespace bench {

std::vector<Row> all_rows() {
  std::vector<Row> rows;
  for (const auto& group : {task_rows(), fork_join_rows(), crowd_rows(), message_rows(),
                            ordinary_rows(), pattern_rows(), service_rows(), app_rows(),
                            latency_rows(), feature_rows(), io_rows(), stackless_rows()}) {
    rows.insert(rows.end(), group.begin(), group.end());
  }
  return rows;
}

}  // namespace bench
