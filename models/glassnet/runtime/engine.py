"""What every back end offers, and the fixed input on which they are compared."""

from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from glassnet.pictures import Image

INPUTS = ("image", "previous", "older", "has_history")


class Outputs(NamedTuple):
    logits: NDArray[np.float32]
    state: Any = None  # stays on the engine's device
    flow: NDArray[np.float32] | None = None


OUTPUTS = Outputs._fields


class Engine(Protocol):
    def __call__(self, image: Image, history: tuple[Any, Any] | None) -> Outputs:
        """Run `Step` on an image at the model's size."""


def probe(engine: Engine, size: tuple[int, int]) -> NDArray[np.float32]:
    """The logits for the last of three frames of a sliding pattern."""
    rows, columns, channels = np.mgrid[:12, :16, :3]
    tiles = ((37 * rows * rows + 91 * columns + 53 * rows * columns + 29 * channels) % 256).astype(
        np.uint8
    )
    pattern = np.asarray(cv2.resize(tiles, size, interpolation=cv2.INTER_NEAREST), np.uint8)
    older = engine(pattern, None).state
    previous = engine(np.roll(pattern, 5, axis=1), (older, older)).state
    return engine(np.roll(pattern, 10, axis=1), (previous, older)).logits
