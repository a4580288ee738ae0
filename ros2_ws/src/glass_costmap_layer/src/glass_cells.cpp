#include "glass_cells.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace glass_costmap_layer {
namespace {

bool inside(const std::vector<Point>& polygon, double x, double y) {
  bool odd = false;
  for (size_t i = 0, j = polygon.size() - 1; i < polygon.size(); j = i++) {
    const Point a = polygon[i], b = polygon[j];
    odd ^= (a.y > y) != (b.y > y) && x < a.x + (y - a.y) * (b.x - a.x) / (b.y - a.y);
  }
  return odd;
}

template <typename Values>
void sort_unique(Values& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace

std::optional<Bounds> GlassCells::update(const std::vector<Point>& glass, double cell_size,
                                         const Pose& grid_from_glass, const Grid& grid,
                                         const std::vector<Point>& footprint) {
  const std::vector<Cell> before = std::exchange(cells_, {});
  const double side = grid.resolution;
  grid_ = grid;
  corner_ = {std::lround(grid.origin_y / side), std::lround(grid.origin_x / side)};
  const double cos = std::cos(grid_from_glass.yaw) / side;
  const double sin = std::sin(grid_from_glass.yaw) / side;
  const double shift_x = (grid_from_glass.x - grid.origin_x) / side;
  const double shift_y = (grid_from_glass.y - grid.origin_y) / side;
  // A little under half the turned square, so that one which fits a cell takes no neighbour.
  const double half = 0.49 * cell_size * (std::abs(cos) + std::abs(sin));
  for (const Point& point : glass) {
    const double x = shift_x + cos * point.x - sin * point.y;
    const double y = shift_y + sin * point.x + cos * point.y;
    if (!(x + half >= 0 && x - half < grid.width && y + half >= 0 && y - half < grid.height)) {
      continue;
    }
    for (long j = std::max(0.0, y - half); j <= y + half && j < grid.height; ++j) {
      for (long i = std::max(0.0, x - half); i <= x + half && i < grid.width; ++i) {
        cells_.emplace_back(corner_.first + j, corner_.second + i);
      }
    }
  }
  sort_unique(cells_);
  close_diagonals();

  const auto centre = [&](const Cell& cell) {
    return Point{grid.origin_x + (cell.second - corner_.second + 0.5) * side,
                 grid.origin_y + (cell.first - corner_.first + 0.5) * side};
  };
  const auto underfoot = [&](const Cell& cell) {
    const Point at = centre(cell);
    return inside(footprint, at.x, at.y);
  };
  cells_.erase(std::remove_if(cells_.begin(), cells_.end(), underfoot), cells_.end());

  std::vector<Cell> changed;
  std::set_symmetric_difference(before.begin(), before.end(), cells_.begin(), cells_.end(),
                                std::back_inserter(changed));
  if (changed.empty()) {
    return std::nullopt;
  }
  const auto [left, right] = std::minmax_element(
      changed.begin(), changed.end(), [](Cell a, Cell b) { return a.second < b.second; });
  return Bounds{centre(*left).x - side, centre(changed.front()).y - side, centre(*right).x + side,
                centre(changed.back()).y + side};
}

// A planner with diagonal moves would slip between two cells that touch only at a corner.
void GlassCells::close_diagonals() {
  std::vector<Cell> bridges;
  const auto has = [&](long row, long column) {
    return std::binary_search(cells_.begin(), cells_.end(), Cell{row, column});
  };
  for (const auto& [row, column] : cells_) {
    if (has(row + 1, column)) {
      continue;
    }
    for (const long next : {column - 1, column + 1}) {
      if (has(row + 1, next) && !has(row, next)) {
        bridges.emplace_back(row + 1, column);
      }
    }
  }
  cells_.insert(cells_.end(), bridges.begin(), bridges.end());
  sort_unique(cells_);
}

void GlassCells::paint(unsigned char* costs, unsigned char cost, int min_i, int min_j, int max_i,
                       int max_j) const {
  for (const auto& [row, column] : cells_) {
    const long j = row - corner_.first, i = column - corner_.second;
    if (i >= min_i && i < max_i && j >= min_j && j < max_j) {
      costs[j * grid_.width + i] = cost;
    }
  }
}

}  // namespace glass_costmap_layer
