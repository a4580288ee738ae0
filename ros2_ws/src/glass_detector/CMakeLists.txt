cmake_minimum_required(VERSION 3.16)
project(glass_detector NONE)

find_package(ament_cmake REQUIRED)

# The Python packages come from pip. Resolving this folder lets a workspace link to it.
get_filename_component(package_dir "${CMAKE_CURRENT_SOURCE_DIR}" REALPATH)
install(PROGRAMS scripts/detector_node scripts/mapper_node DESTINATION lib/${PROJECT_NAME})
install(FILES "${package_dir}/../../../launch/glass.launch.py" DESTINATION share/${PROJECT_NAME}/launch)
install(DIRECTORY config DESTINATION share/${PROJECT_NAME})

ament_package()
