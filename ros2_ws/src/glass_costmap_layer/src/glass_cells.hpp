// Which cells of a costmap are glass, and which have changed. Nothing here knows of ROS.
#pragma once

#include <optional>
#include <utility>
#include <vector>

namespace glass_costmap_layer {

struct Point {
  double x, y;
};

struct Pose {
  double x = 0, y = 0, yaw = 0;
};

struct Grid {
  double origin_x, origin_y, resolution;
  int width, height;
};

struct Bounds {
  double min_x, min_y, max_x, max_y;
};

class GlassCells {
 public:
  // `glass` are the centres of squares of `cell_size`. `footprint` is in the grid's frame, and
  // stays free. Returns what must be redrawn: both new glass and glass that has gone.
  std::optional<Bounds> update(const std::vector<Point>& glass, double cell_size,
                               const Pose& grid_from_glass, const Grid& grid,
                               const std::vector<Point>& footprint);

  // Writes `cost` to the glass within [min, max) of the last update's grid, and nothing else.
  void paint(unsigned char* costs, unsigned char cost, int min_i, int min_j, int max_i,
             int max_j) const;

  // The costmap was wiped or resized, so the next update reports all glass as new.
  void forget() { cells_.clear(); }

 private:
  // A row and a column, counted from the world's origin, so that a window may roll.
  using Cell = std::pair<long, long>;

  void close_diagonals();

  std::vector<Cell> cells_;  // sorted
  Cell corner_{};
  Grid grid_{};
};

}  // namespace glass_costmap_layer
