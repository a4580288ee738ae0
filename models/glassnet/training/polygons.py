"""Labels as LabelMe and COCO polygons."""

import base64
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from glassnet.errors import GlassError
from glassnet.pictures import Image, check_size, decode_picture
from glassnet.training.masks import GLASS, IGNORE

Json = dict[str, Any]
VALUES = {"glass": GLASS, "ignore": IGNORE, "background": 0}
TOLERANCE_SHARE, LEAST_AREA_SHARE = 0.004, 0.0005  # of the picture's width, and of its area


def outlines(mask: Image) -> list[NDArray[np.int32]]:
    """Polygons with few enough corners to edit. Neither format has holes, so each is cut open."""
    contours, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings = {
        index: ring[:, 0].astype(np.int32)
        for index, contour in enumerate(contours)
        if cv2.contourArea(ring := cv2.approxPolyDP(contour, TOLERANCE_SHARE * mask.shape[1], True))
        > LEAST_AREA_SHARE * mask.size
    }
    for index in [index for index in rings if tree[0, index, 3] >= 0]:
        hole, parent = rings.pop(index), tree[0, index, 3]
        if (outer := rings.get(parent)) is not None:
            gaps = np.linalg.norm(outer[:, None] - hole, axis=2)
            at, to = np.unravel_index(gaps.argmin(), gaps.shape)
            rings[parent] = np.vstack([outer[: at + 1], hole[to:], hole[: to + 1], outer[at:]])
    return list(rings.values())


def to_labelme(name: str, mask: Image) -> Json:
    shapes = [
        {"label": "glass", "points": ring.tolist(), "shape_type": "polygon", "flags": {}}
        for ring in outlines(mask)
    ]
    picture = {"imagePath": name, "imageHeight": mask.shape[0], "imageWidth": mask.shape[1]}
    return {"version": "5.0.0", "flags": {}, "shapes": shapes, "imageData": None, **picture}


def empty_coco() -> Json:
    return {"images": [], "annotations": [], "categories": [{"id": 1, "name": "glass"}]}


def add_to_coco(coco: Json, name: str, mask: Image) -> None:
    number = len(coco["images"]) + 1
    coco["images"].append(
        {"id": number, "file_name": name, "height": mask.shape[0], "width": mask.shape[1]}
    )
    for ring in outlines(mask):
        numbers = {"id": len(coco["annotations"]) + 1, "image_id": number, "category_id": 1}
        extent = {"area": cv2.contourArea(ring), "bbox": list(cv2.boundingRect(ring))}
        shape = {"segmentation": [ring.ravel().tolist()], "iscrowd": 0}
        coco["annotations"].append(numbers | extent | shape)


def read_labelme(path: Path) -> Image:
    with _naming(path):
        record = json.loads(path.read_bytes())
        labels = _blank(record["imageWidth"], record["imageHeight"])
        for shape in record["shapes"]:
            value, kind = _value(shape["label"]), shape.get("shape_type") or "polygon"
            points = _pixels(shape["points"])
            if kind == "polygon":
                cv2.fillPoly(labels, [points], (value,))
            elif kind == "rectangle":
                cv2.rectangle(labels, points.min(0).tolist(), points.max(0).tolist(), (value,), -1)
            elif kind == "mask":
                data = np.frombuffer(base64.b64decode(shape["mask"]), np.uint8)
                rows, columns = decode_picture(data, "a mask")[..., 0].nonzero()
                labels[rows + points[0, 1], columns + points[0, 0]] = value
            else:
                raise GlassError(f"redraw its {kind} as a polygon")
        return labels


def read_coco(path: Path, image_name: str) -> Image:
    with _naming(path):
        if (found := _coco_index(path, path.stat().st_mtime_ns).get(image_name)) is None:
            raise GlassError(f"it does not list {image_name}")
        picture, shapes = found
        labels = _blank(picture["width"], picture["height"])
        for label, shape in shapes:
            if not shape:
                raise GlassError(f"{image_name} has a box with no outline")
            if isinstance(shape, list):
                for ring in shape:
                    cv2.fillPoly(labels, [_pixels(ring)], (_value(label),))
            elif isinstance(runs := shape["counts"], list) and sum(runs) == labels.size:
                inside = np.repeat(np.arange(len(runs)) % 2 > 0, runs)
                labels[inside.reshape(labels.shape, order="F")] = _value(label)
            else:
                raise GlassError("export polygons, not compressed masks")
        return labels


@lru_cache(maxsize=4)
def _coco_index(path: Path, modified_ns: int) -> dict[str, tuple[Json, list[tuple[str, Any]]]]:
    coco, shapes = json.loads(path.read_bytes()), defaultdict(list)
    names = {category["id"]: category["name"] for category in coco["categories"]}
    for one in coco["annotations"]:
        shapes[one["image_id"]].append((names[one["category_id"]], one.get("segmentation")))
    return {PureWindowsPath(p["file_name"]).name: (p, shapes[p["id"]]) for p in coco["images"]}


def _blank(width: float, height: float) -> Image:
    check_size(size := (int(width), int(height)), "its picture")
    return np.zeros(size[::-1], np.uint8)


def _pixels(points: Any) -> NDArray[np.int32]:
    return np.rint(np.asarray_chkfinite(points, float)).astype(np.int32).reshape(-1, 2)


def _value(label: str) -> int:
    if (name := label.strip("_ ").lower()) not in VALUES:
        raise GlassError(f"the label '{label}' must be one of: {', '.join(VALUES)}")
    return VALUES[name]


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except GlassError as error:
        raise GlassError(f"{path}: {error}") from error
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        cv2.error,
    ) as error:
        raise GlassError(f"{path} is not a readable label file: {error!r}") from error
