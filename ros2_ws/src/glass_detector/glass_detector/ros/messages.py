"""Arrays to messages. Data goes in by `frombytes`: assigning an array is far slower."""

import numpy as np
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import Image as ImageMessage
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from glass_detector.mapping.floor_scan import Floats
from glass_detector.mapping.glass_map import GlassMap
from glassnet.pictures import Image

# Above the floor, so that consumers with a height filter keep the points.
POINT_HEIGHT_M = 0.3


def image_message(header: Header, image: Image) -> ImageMessage:
    message = ImageMessage(header=header, height=image.shape[0], width=image.shape[1])
    message.encoding, message.step = "mono8" if image.ndim == 2 else "rgb8", image[0].size
    message.data.frombytes(image.tobytes())
    return message


def grid_message(header: Header, glass_map: GlassMap) -> OccupancyGrid:
    costs, corner = glass_map.grid()
    message = OccupancyGrid(header=header)
    info = message.info
    info.resolution, (info.height, info.width) = glass_map.resolution_m, costs.shape
    info.origin.position.x, info.origin.position.y = corner.tolist()
    message.data.frombytes(costs.tobytes())
    return message


def cloud_message(header: Header, points: Floats) -> PointCloud2:
    message = PointCloud2(header=header, height=1, width=len(points), is_dense=True)
    message.fields = [
        PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
        for index, name in enumerate("xyz")
    ]
    message.point_step, message.row_step = 12, 12 * len(points)
    xyz = np.column_stack([points, np.full(len(points), POINT_HEIGHT_M)])
    message.data.frombytes(xyz.astype("<f4").tobytes())
    return message
