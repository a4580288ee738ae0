<?xml version="1.0"?>
<package format="3">
  <name>glass_costmap_layer</name>
  <version>0.1.0</version>
  <description>A Nav2 costmap layer that makes glass_detector's glass lethal.</description>
  <maintainer email="maintainers@glass-detector.invalid">The glass_detector maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>

  <depend>nav2_costmap_2d</depend>
  <depend>pluginlib</depend>
  <depend>rclcpp</depend>
  <depend>sensor_msgs</depend>
  <depend>tf2_ros</depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
