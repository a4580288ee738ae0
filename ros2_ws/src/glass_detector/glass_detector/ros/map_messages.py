"""The map as messages: a grid, a point cloud and markers."""

import numpy as np
from geometry_msgs.msg import Point, Vector3
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from glass_detector.mapping.glass_map import as_grid
from glass_detector.mapping.plane import Floats
from glass_detector.mapping.zones import Zones

# Above the floor, so that consumers with a height filter keep the points.
POINT_HEIGHT_M = 0.3
MARKER_HEIGHT_M = 1.5


def grid_message(header: Header, points: Floats, resolution_m: float) -> OccupancyGrid:
    costs, corner = as_grid(points, resolution_m)
    message = OccupancyGrid(header=header)
    info = message.info
    info.resolution, (info.height, info.width) = resolution_m, costs.shape
    info.origin.position.x, info.origin.position.y = corner.tolist()
    message.data.frombytes(costs.tobytes())
    return message


def cloud_message(header: Header, points: Floats, zones: Zones) -> PointCloud2:
    """The field `door` is 1 in a door zone, which a global costmap leaves out."""
    message = PointCloud2(header=header, height=1, width=len(points), is_dense=True)
    message.fields = [
        PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
        for index, name in enumerate(("x", "y", "z", "door"))
    ]
    message.point_step, message.row_step = 16, 16 * len(points)
    in_door = zones.in_door(np.asarray(points @ (1, 1j), complex))
    rows = np.column_stack([points, np.full(len(points), POINT_HEIGHT_M), in_door])
    message.data.frombytes(rows.astype("<f4").tobytes())
    return message


def markers_message(header: Header, points: Floats, resolution_m: float) -> MarkerArray:
    """A translucent column on each cell."""
    marker = Marker(header=Header(frame_id=header.frame_id), ns="glass", type=Marker.CUBE_LIST)
    marker.action = Marker.ADD if len(points) else Marker.DELETE
    marker.scale = Vector3(x=resolution_m, y=resolution_m, z=MARKER_HEIGHT_M)
    marker.color = ColorRGBA(g=0.8, b=1.0, a=0.5)
    marker.points = [Point(x=x, y=y, z=MARKER_HEIGHT_M / 2) for x, y in points.tolist()]
    return MarkerArray(markers=[marker])
