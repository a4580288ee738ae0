# HOST_USER=$(id -u):$(id -g) docker compose -f docker/compose.yaml up cpu    (or nvidia, or jetson)
name: glass_detector

x-node: &node
  # DDS sends large messages through shared memory, and root's is closed to other users.
  network_mode: host
  ipc: host
  user: ${HOST_USER:?set HOST_USER to the uid:gid that your other nodes run as}
  volumes:
    - cache:/opt/glass/cache
    - ${GLASS_DATA:-.}:/data
  environment:
    - ROS_DOMAIN_ID
    - ROS_AUTOMATIC_DISCOVERY_RANGE
    - ROS_LOCALHOST_ONLY
    - NVIDIA_VISIBLE_DEVICES=all
    - NVIDIA_DRIVER_CAPABILITIES=compute,utility
  stop_signal: SIGINT
  restart: unless-stopped

services:
  cpu:
    <<: *node
    profiles: [cpu]
    build: {context: .., dockerfile: docker/Dockerfile, args: {PLATFORM: cpu}}
  nvidia:
    <<: *node
    profiles: [nvidia]
    build: {context: .., dockerfile: docker/Dockerfile, args: {PLATFORM: nvidia}}
    runtime: nvidia
  jetson:
    <<: *node
    profiles: [jetson]
    build: {context: .., dockerfile: docker/Dockerfile, args: {PLATFORM: jetson}}
    runtime: nvidia
    group_add: [video]

volumes:
  cache:
