// Paints the mapper's glass into a Nav2 costmap. Memory lives in the mapper, so neither a lidar
// beam that passes through a pane nor a recovery that clears the costmap can erase it.
#include <algorithm>
#include <cmath>
#include <mutex>
#include <string>
#include <typeinfo>

#include "glass_cells.hpp"
#include "nav2_costmap_2d/cost_values.hpp"
#include "nav2_costmap_2d/layer.hpp"
#include "nav2_costmap_2d/layered_costmap.hpp"
#include "pluginlib/class_list_macros.hpp"
#include "rclcpp/rclcpp.hpp"
#include "sensor_msgs/msg/point_cloud2.hpp"
#include "sensor_msgs/point_cloud2_iterator.hpp"

namespace glass_costmap_layer {

using sensor_msgs::msg::PointCloud2;

class GlassLayer : public nav2_costmap_2d::Layer {
 public:
  void onInitialize() override {
    enabled_ = declare("enabled", true);
    timeout_s_ = declare("timeout", 2.0);
    cell_size_ = declare("cell_size", 0.05);
    // A door may open only for a robot that comes near, so a global plan must lead up to it.
    mark_doors_ = declare("mark_doors", layered_costmap_->isRolling());
    const std::string topic = beside_costmap(declare<std::string>("topic", "glass_points"));
    current_ = false;
    for (const auto& earlier : *layered_costmap_->getPlugins()) {
      const auto& layer = *earlier;
      if (std::string(typeid(layer).name()).find("InflationLayer") != std::string::npos) {
        RCLCPP_WARN(logger_, "%s is listed after %s, so glass will not be inflated", name_.c_str(),
                    layer.getName().c_str());
      }
    }
    rclcpp::SubscriptionOptions options;
    options.callback_group = callback_group_;
    auto node = node_.lock();
    subscription_ = rclcpp::create_subscription<PointCloud2>(
        node, topic, rclcpp::QoS(1).transient_local(),
        [this](PointCloud2::ConstSharedPtr cloud) { receive(*cloud); }, options);
  }

  // Nav2 calls the four hooks below with the costmap's lock held.
  void updateBounds(double robot_x, double robot_y, double robot_yaw, double* min_x, double* min_y,
                    double* max_x, double* max_y) override {
    const std::lock_guard<std::mutex> lock(mutex_);
    node_.lock()->get_parameter(name_ + ".enabled", enabled_);
    const bool placed = look_up_pose();
    const bool fresh =
        advanced_at_ && std::abs((clock_->now() - *advanced_at_).seconds()) < timeout_s_;
    current_ = !enabled_ || (placed && (fresh || timeout_s_ <= 0));
    if (!current_ && placed) {
      RCLCPP_WARN_THROTTLE(logger_, *clock_, 5000,
                           "%s is blind: no new frame on %s for %.1f s. See /diagnostics",
                           name_.c_str(), subscription_->get_topic_name(), timeout_s_);
    }
    std::vector<Point> footprint;
    const double cos = std::cos(robot_yaw), sin = std::sin(robot_yaw);
    for (const auto& at : getFootprint()) {
      footprint.push_back({robot_x + cos * at.x - sin * at.y, robot_y + sin * at.x + cos * at.y});
    }
    const auto& master = *layered_costmap_->getCostmap();
    const Grid grid{master.getOriginX(), master.getOriginY(), master.getResolution(),
                    static_cast<int>(master.getSizeInCellsX()),
                    static_cast<int>(master.getSizeInCellsY())};
    static const std::vector<Point> none;
    const auto& glass = enabled_ && pose_ ? glass_ : none;
    if (const auto changed =
            cells_.update(glass, cell_size_, pose_.value_or(Pose{}), grid, footprint)) {
      *min_x = std::min(*min_x, changed->min_x);
      *min_y = std::min(*min_y, changed->min_y);
      *max_x = std::max(*max_x, changed->max_x);
      *max_y = std::max(*max_y, changed->max_y);
    }
  }

  void updateCosts(nav2_costmap_2d::Costmap2D& master, int min_i, int min_j, int max_i,
                   int max_j) override {
    const std::lock_guard<std::mutex> lock(mutex_);
    cells_.paint(master.getCharMap(), nav2_costmap_2d::LETHAL_OBSTACLE, min_i, min_j, max_i, max_j);
  }

  void matchSize() override { reset(); }

  // The costmap is blank now. Planners wait for a current one, which the next update makes.
  void reset() override {
    const std::lock_guard<std::mutex> lock(mutex_);
    cells_.forget();
    current_ = false;
  }

  bool isClearable() override { return false; }

 private:
  template <typename Value>
  Value declare(const std::string& key, Value value) {
    const auto node = node_.lock();
    const std::string name = name_ + "." + key;
    if (!node->has_parameter(name)) {
      node->declare_parameter(name, rclcpp::ParameterValue(value));
    }
    node->get_parameter(name, value);
    return value;
  }

  // A costmap's node lives in <robot>/local_costmap, where a relative topic would land too.
  std::string beside_costmap(const std::string& topic) const {
    const auto node = node_.lock();
    const std::string space = node->get_namespace();
    const size_t last = space.rfind('/');
    const bool nested = space.substr(last + 1) == node->get_name();
    return nested && topic.rfind('/', 0) != 0 ? space.substr(0, last + 1) + topic : topic;
  }

  void receive(const PointCloud2& cloud) {
    std::vector<Point> glass;
    try {
      glass = read_points(cloud);
    } catch (const std::runtime_error& error) {
      RCLCPP_ERROR_THROTTLE(logger_, *clock_, 5000, "%s: %s", name_.c_str(), error.what());
      return;
    }
    const std::lock_guard<std::mutex> lock(mutex_);
    glass_ = std::move(glass);
    // The mapper repeats its last stamp while it is blind. A camera's clock may differ from ours.
    if (cloud.header.stamp != header_.stamp) {
      advanced_at_ = clock_->now();
    }
    if (cloud.header.frame_id != header_.frame_id) {
      pose_.reset();
    }
    header_ = cloud.header;
  }

  std::vector<Point> read_points(const PointCloud2& cloud) const {
    const size_t count = size_t{cloud.width} * cloud.height;
    const auto fits = [&](const auto& field) {
      return (field.name != "x" && field.name != "y" && field.name != "door") ||
             (field.datatype == field.FLOAT32 && size_t{field.offset} + 4 <= cloud.point_step);
    };
    if (count && (cloud.data.size() / count < cloud.point_step ||
                  !std::all_of(cloud.fields.begin(), cloud.fields.end(), fits))) {
      throw std::runtime_error("a cloud is cut off, or its fields are not float32");
    }
    std::vector<Point> points;
    if (count) {
      const bool skips = !mark_doors_ && std::any_of(cloud.fields.begin(), cloud.fields.end(),
                                                     [](auto& one) { return one.name == "door"; });
      sensor_msgs::PointCloud2ConstIterator<float> x(cloud, "x"), y(cloud, "y"),
          door(cloud, skips ? "door" : "x");
      for (size_t index = 0; index < count; ++index, ++x, ++y, ++door) {
        if (!skips || *door == 0) {
          points.push_back({*x, *y});
        }
      }
    }
    return points;
  }

  // The mapper used the transform at the cloud's stamp. Undoing that very one keeps nearby
  // walls still in a local costmap when localisation jumps.
  bool look_up_pose() {
    if (glass_.empty()) {
      return true;
    }
    const std::string frame = layered_costmap_->getGlobalFrameID();
    std::string cause;
    for (const auto time : {tf2_ros::fromMsg(header_.stamp), tf2::TimePointZero}) {
      try {
        const auto found = tf_->lookupTransform(frame, header_.frame_id, time).transform;
        const auto& q = found.rotation;
        const double yaw = std::atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z));
        pose_ = Pose{found.translation.x, found.translation.y, yaw};
        return true;
      } catch (const tf2::TransformException& error) {
        cause = error.what();
      }
    }
    RCLCPP_WARN_THROTTLE(logger_, *clock_, 5000, "%s cannot place its glass: %s", name_.c_str(),
                         cause.c_str());
    return false;
  }

  bool mark_doors_ = true;
  double timeout_s_ = 0, cell_size_ = 0;
  std::mutex mutex_;
  std_msgs::msg::Header header_;
  std::vector<Point> glass_;
  std::optional<Pose> pose_;
  std::optional<rclcpp::Time> advanced_at_;
  GlassCells cells_;
  rclcpp::Subscription<PointCloud2>::SharedPtr subscription_;
};

}  // namespace glass_costmap_layer

PLUGINLIB_EXPORT_CLASS(glass_costmap_layer::GlassLayer, nav2_costmap_2d::Layer)
