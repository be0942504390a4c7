// The default raw scan of a lidar, and access to a colour sensor's grid.
#include <sinew/hal/sensors.hpp>

namespace sinew::hal {

std::vector<int> Lidar::read_raw() {
  const Scan scan = read();
  std::vector<int> slots(kRawSlots);
  for (std::size_t i = 0; i < scan.size(); ++i) slots[i * (kRawSlots / scan.size())] = scan[i];
  return slots;
}

Color ColorGrid::at(int row, int column) const {
  if (row < 0 || row >= rows || column < 0 || column >= columns) {
    throw std::out_of_range("the colour sensor has " + std::to_string(rows) + " rows and " +
                            std::to_string(columns) + " columns");
  }
  const int cell = row * columns + column;
  return cells.at(static_cast<std::size_t>(cell));
}

}  // namespace sinew::hal
