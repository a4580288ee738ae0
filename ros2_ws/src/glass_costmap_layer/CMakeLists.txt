cmake_minimum_required(VERSION 3.16)
project(glass_costmap_layer)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(ament_cmake REQUIRED)
find_package(nav2_costmap_2d QUIET)
if(NOT nav2_costmap_2d_FOUND)
  message(WARNING "Nav2 is not sourced, so the costmap layer is left out of this build")
  ament_package()
  return()
endif()
find_package(pluginlib REQUIRED)
find_package(rclcpp REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(tf2_ros REQUIRED)

add_library(${PROJECT_NAME} SHARED src/glass_layer.cpp src/glass_cells.cpp)
target_compile_features(${PROJECT_NAME} PRIVATE cxx_std_17)
target_compile_options(${PROJECT_NAME} PRIVATE -Wall -Wextra)
target_link_libraries(${PROJECT_NAME}
  nav2_costmap_2d::nav2_costmap_2d_core pluginlib::pluginlib rclcpp::rclcpp tf2_ros::tf2_ros
  ${sensor_msgs_TARGETS})

install(TARGETS ${PROJECT_NAME} LIBRARY DESTINATION lib)
pluginlib_export_plugin_description_file(nav2_costmap_2d plugins.xml)
ament_package()
