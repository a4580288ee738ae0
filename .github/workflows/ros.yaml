name: ros

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    runs-on: ubuntu-latest
    container: ros:${{ matrix.distro }}-ros-base
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install Nav2 and the packages' dependencies
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install -y --from-paths ros2_ws/src --ignore-src
          apt-get install -y python3-venv "ros-$ROS_DISTRO-"{nav2-planner,nav2-navfn-planner}
      - name: Test, with ros2 launch, tf2 and Nav2
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          make test
