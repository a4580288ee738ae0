// Needs only a compiler: `make test` builds and runs it, and `--time` makes it a benchmark.
#undef NDEBUG
#include "../src/glass_cells.hpp"

#include <algorithm>
#include <cassert>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <set>

using namespace glass_costmap_layer;
using Cells = std::set<std::pair<int, int>>;

constexpr unsigned char LETHAL = 254, UNKNOWN = 255;
constexpr Grid TEN{0, 0, 0.05, 10, 10};

Cells lethal(const GlassCells& cells, const Grid& grid, int min_i = 0) {
  std::vector<unsigned char> costs(grid.width * grid.height, UNKNOWN);
  cells.paint(costs.data(), LETHAL, min_i, 0, grid.width, grid.height);
  Cells found;
  for (int index = 0; index < grid.width * grid.height; ++index) {
    assert(costs[index] == LETHAL || costs[index] == UNKNOWN);
    if (costs[index] == LETHAL) found.insert({index % grid.width, index / grid.width});
  }
  return found;
}

bool covers(const std::optional<Bounds>& bounds, Point at) {
  return bounds && bounds->min_x < at.x && at.x < bounds->max_x && bounds->min_y < at.y &&
         at.y < bounds->max_y;
}

void only_glass_is_written_and_only_changes_are_reported() {
  GlassCells cells;
  const Point a{0.025, 0.025}, b{0.425, 0.325};
  assert(covers(cells.update({a, b, {NAN, 0}, {1e30, -1e30}}, 0.05, {}, TEN, {}), b));
  assert((lethal(cells, TEN) == Cells{{0, 0}, {8, 6}}));
  assert((lethal(cells, TEN, 1) == Cells{{8, 6}}));
  assert(!cells.update({a, b}, 0.05, {}, TEN, {}));
  const auto gone = cells.update({a}, 0.05, {}, TEN, {});
  assert(covers(gone, b) && !covers(gone, a));
  cells.forget();
  assert(covers(cells.update({a}, 0.05, {}, TEN, {}), a));
}

void other_frames_resolutions_and_a_rolling_window() {
  GlassCells cells;
  cells.update({{0.125, 0.025}}, 0.05, {0.3, 0.1, M_PI / 2}, TEN, {});
  assert((lethal(cells, TEN) == Cells{{5, 4}}));
  const Grid fine{0, 0, 0.025, 10, 10}, rolled{0.05, -0.1, 0.025, 10, 10};
  cells.update({{0.125, 0.025}}, 0.05, {}, fine, {});
  assert((lethal(cells, fine) == Cells{{4, 0}, {5, 0}, {4, 1}, {5, 1}}));
  assert(!cells.update({{0.125, 0.025}}, 0.05, {}, rolled, {}));
  assert((lethal(cells, rolled) == Cells{{2, 4}, {3, 4}, {2, 5}, {3, 5}}));
}

void no_diagonal_move_crosses_a_wall_at_any_angle() {
  std::vector<Point> wall;
  for (int step = -60; step < 60; ++step)
    wall.push_back({0.025 + 0.05 * step, 0.025 + 0.05 * step});
  for (const double side : {0.02, 0.05, 0.1}) {
    for (double yaw = 0; yaw < 1.57; yaw += 0.1) {
      GlassCells cells;
      const int size = 2 / side;
      const Grid grid{-1, -1, side, size, size};
      cells.update(wall, 0.05, {0, 0, yaw}, grid, {});
      Cells closed = lethal(cells, grid);
      for (std::vector<std::pair<int, int>> open{{0, size / 2}}; !open.empty();) {
        const auto [i, j] = open.back();
        open.pop_back();
        if (std::min(i, j) < 0 || std::max(i, j) >= size || !closed.insert({i, j}).second) continue;
        for (int move = 0; move < 9; ++move) open.push_back({i + move % 3 - 1, j + move / 3 - 1});
      }
      assert(!closed.count({size - 1, size / 2}));
    }
  }
}

void the_footprint_stays_free() {
  GlassCells cells;
  cells.update({{0.125, 0.125}, {0.325, 0.125}}, 0.05, {}, TEN,
               {{0, 0}, {0.2, 0}, {0.2, 0.2}, {0, 0.2}});
  assert((lethal(cells, TEN) == Cells{{6, 2}}));
}

void time_an_update() {
  std::vector<Point> glass;  // 1 km of wall in a 200 m building, 40 m of it in the window
  for (const double y : {-3.0, -1.0, 1.0, 3.0, 50.0}) {
    for (int step = -2000; step < 2000; ++step) glass.push_back({0.05 * step, y});
  }
  GlassCells cells;
  std::vector<unsigned char> costs(200 * 200);
  std::vector<double> times_ms;
  for (int round = 0; round < 500; ++round) {
    const auto start = std::chrono::steady_clock::now();
    cells.update(glass, 0.05, {0, 0, 0.1}, {0.05 * round, -5, 0.05, 200, 200},
                 {{0, 0}, {0.5, 0}, {0.5, 0.5}, {0, 0.5}});
    cells.paint(costs.data(), LETHAL, 0, 0, 200, 200);
    times_ms.push_back((std::chrono::steady_clock::now() - start) / std::chrono::nanoseconds(1) /
                       1e6);
  }
  std::sort(times_ms.begin(), times_ms.end());
  std::printf("median %.3f ms, p99 %.3f ms\n", times_ms[250], times_ms[495]);
}

int main(int count, char**) {
  only_glass_is_written_and_only_changes_are_reported();
  other_frames_resolutions_and_a_rolling_window();
  no_diagonal_move_crosses_a_wall_at_any_angle();
  the_footprint_stays_free();
  if (count > 1) time_an_update();
}
