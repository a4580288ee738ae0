# Merge into your Nav2 parameters. The glass layer must come before the inflation layer.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: ["obstacle_layer", "glass_layer", "inflation_layer"]
      glass_layer:
        plugin: "glass_costmap_layer::GlassLayer"

global_costmap:
  global_costmap:
    ros__parameters:
      plugins: ["static_layer", "obstacle_layer", "glass_layer", "inflation_layer"]
      glass_layer:
        plugin: "glass_costmap_layer::GlassLayer"

collision_monitor:
  ros__parameters:
    observation_sources: ["scan", "glass"]
    glass:
      type: "pointcloud"
      topic: "glass_points"
      min_height: 0.1
      max_height: 0.5
      enabled: true

# A lock only stops forwarding, so the base must also stop by its own command timeout.
twist_mux:
  ros__parameters:
    locks:
      glass_blind:
        topic: glass_blind
        timeout: 1.0  # a dead mapper locks too
        priority: 50  # above navigation, below the joystick
