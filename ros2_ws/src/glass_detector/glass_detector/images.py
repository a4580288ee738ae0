"""Decodes ROS image messages, live or from a bag, without ROS or `cv_bridge`."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from glassnet import GlassError
from glassnet.pictures import LONGEST_SIDE, Image, Size, check_size, decode_reduced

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
DEPTH_ENCODINGS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}


def pixels(message: Any) -> Image:
    """A view of a `sensor_msgs/Image` as (rows, width, bytes per pixel), without padding."""
    encoding = message.encoding
    if encoding not in ENCODINGS:
        raise GlassError(f"'{encoding}' is not a colour or grey encoding: is this a depth topic?")
    rows = message.height * 3 // 2 if encoding.startswith("nv") else message.height
    return _unpadded(message, rows, ENCODINGS[encoding][0])


def depth_metres(message: Any) -> NDArray[np.float32]:
    if message.encoding not in DEPTH_ENCODINGS:
        raise GlassError(f"depth must be 16UC1 or 32FC1, not '{message.encoding}'")
    kind, metres = DEPTH_ENCODINGS[message.encoding]
    stored = np.dtype(kind).newbyteorder(">" if message.is_bigendian else "<")
    values = np.ascontiguousarray(_unpadded(message, message.height, stored.itemsize)).view(stored)
    return np.multiply(values[..., 0], metres, dtype=np.float32)


def _unpadded(message: Any, rows: int, depth: int) -> Image:
    width, step, data = message.width, message.step, np.frombuffer(message.data, np.uint8)
    check_size((width, message.height), "the frame")
    if not width or not rows or step < width * depth or data.size < rows * step:
        picture = f"{width}x{message.height} {message.encoding}"
        raise GlassError(f"{data.size} bytes in rows of {step} are no {picture}")
    return data[: rows * step].reshape(rows, step)[:, : width * depth].reshape(rows, width, depth)


def to_rgb(message: Any) -> Image:
    """An `Image` or a `CompressedImage` as RGB."""
    return to_reduced_rgb(message, (LONGEST_SIDE, LONGEST_SIDE))[0]


def to_reduced_rgb(message: Any, least: Size) -> tuple[Image, Size]:
    """The frame at any size from `least` up that is quick to make, and its full size."""
    if not hasattr(message, "format"):
        return _raw_to_rgb(message), (message.width, message.height)
    # Calibration describes the sensor's own rows, so an EXIF turn must not apply.
    data = np.frombuffer(message.data, np.uint8)
    return decode_reduced(data, f"the '{message.format}' frame", least)


def _raw_to_rgb(message: Any) -> Image:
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
