image: version-1.1477f994.png
mode: trinary
resolution: 0.05
origin: [-2.3, 0.0, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
glass_detector:
  version: 1
  walls:
  - start: [2.2268, 0.0203]
    end: [-2.2645, 0.0306]
    bottom: -0.009
    top: 2.105
  frame: map
