"""Decodes ROS image messages, live or from a bag, without ROS or `cv_bridge`."""

from typing import Any

import cv2
import numpy as np

from glassnet import GlassError
from glassnet.pictures import Image, decode_picture

# Bytes per pixel in a row, and the conversion to RGB.
ENCODINGS: dict[str, tuple[int, int | None]] = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "mono16": (2, cv2.COLOR_GRAY2RGB),
    # OpenCV names a Bayer pattern by its second row, and ROS by its first.
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "nv12": (1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1, cv2.COLOR_YUV2RGB_NV21),
}


def pixels(message: Any) -> Image:
    """A view of a `sensor_msgs/Image` as (rows, width, bytes per pixel), without padding."""
    encoding, width, height, step = message.encoding, message.width, message.height, message.step
    if encoding not in ENCODINGS:
        raise GlassError(f"'{encoding}' is not a colour or grey encoding: is this a depth topic?")
    depth = ENCODINGS[encoding][0]
    rows = height * 3 // 2 if encoding.startswith("nv") else height
    data = np.frombuffer(message.data, np.uint8)
    if not width or not height or step < width * depth or data.size < rows * step:
        raise GlassError(f"{data.size} bytes in rows of {step} are no {width}x{height} {encoding}")
    return data[: rows * step].reshape(rows, step)[:, : width * depth].reshape(rows, width, depth)


def to_rgb(message: Any) -> Image:
    """An `Image` or a `CompressedImage` as RGB."""
    if hasattr(message, "format"):
        # Calibration describes the sensor's own rows, so an EXIF turn must not apply.
        data = np.frombuffer(message.data, np.uint8)
        return decode_picture(data, f"the '{message.format}' frame", upright=False)
    image = pixels(message)
    if message.encoding == "mono16":
        # Cameras put 10 to 16 bits in it, and the message does not say how many.
        values = np.ascontiguousarray(image).view(">u2" if message.is_bigendian else "<u2")
        image = (values >> max(0, int(values.max()).bit_length() - 8)).astype(np.uint8)
    conversion = ENCODINGS[message.encoding][1]
    try:
        return image if conversion is None else np.asarray(cv2.cvtColor(image, conversion))
    except cv2.error as error:
        raise GlassError(
            f"{message.encoding} cannot be {message.width}x{message.height}"
        ) from error


def stamp_seconds(message: Any) -> float:
    return message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec
