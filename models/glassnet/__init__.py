"""Pixels to glass masks. Importing this brings in neither ROS nor torch."""

from glassnet.errors import GlassError
from glassnet.runtime.detector import Detection, Detector

__all__ = ["Detection", "Detector", "GlassError"]
