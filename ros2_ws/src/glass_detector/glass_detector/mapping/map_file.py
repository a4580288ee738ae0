"""Glass maps on disk, in Nav2's map format: a YAML file and the picture that it names.

The picture says which cells are glass, so it may be edited. The YAML's `glass_detector` entry
adds the walls' lines and heights, which a later visit needs to refine or to clear them.
"""

import hashlib
import math
import re
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import yaml
from pydantic import BaseModel, ConfigDict, Field
from scipy.spatial import KDTree

from glass_detector.mapping.archive import Archive
from glass_detector.mapping.glass_map import LARGEST_GRID_CELLS, as_grid
from glass_detector.mapping.plane import Points, as_xy, dot
from glass_detector.mapping.ranging import Placement
from glass_detector.mapping.track import Track
from glass_detector.mapping.wall import SPACING_M, Wall
from glass_detector.mapping.yaml_records import read_record
from glassnet import GlassError
from glassnet.config import Record
from glassnet.files import atomic
from glassnet.pictures import read_picture, write_picture

Metres = Annotated[float, Field(ge=-1e7, le=1e7)]
LONGEST_WALL_M = 1000.0
MOST_GLASS_CELLS = 10_000_000  # 500 km of it


class SavedWall(Record):
    start: tuple[Metres, Metres]
    end: tuple[Metres, Metres]
    bottom: Metres
    top: Metres | None


class Extras(Record):
    version: Literal[1]
    walls: list[SavedWall]
    frame: str  # it comes last, so a file that was cut off lacks it


class MapRecord(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    image: str
    mode: str = "trinary"
    resolution: float = Field(ge=0.005, le=2)
    origin: tuple[Metres, Metres, float]
    negate: int = 0
    occupied_thresh: float = 0.65
    free_thresh: float = 0.196
    glass_detector: Extras


def read_map(path: Path, resolution_m: float) -> tuple[str, Archive]:
    """The map's frame, and its glass."""
    record = read_record(MapRecord, path)
    try:
        picture = read_picture(path.parent / record.image, longest=LARGEST_GRID_CELLS)
    except (GlassError, OSError) as error:
        raise GlassError(f"cannot read {path}: {error}") from error
    grey = np.arange(3 * 255 + 1) / (3 * 255)  # by the sum of a pixel's channels
    is_glass = (grey if record.negate else 1 - grey) > record.occupied_thresh
    rows, columns = np.nonzero(is_glass[picture.sum(axis=2, dtype=np.uint16)][::-1])
    if len(rows) > MOST_GLASS_CELLS:
        raise GlassError(f"cannot read {path}: {len(rows)} cells are glass. Is `negate` right?")
    x, y, yaw = record.origin
    cells = complex(x, y) + (columns + 1j * rows + 0.5 + 0.5j) * record.resolution * np.exp(
        1j * yaw
    )
    archive, glass = Archive(resolution_m), KDTree(as_xy(cells))
    walled = np.zeros(len(cells), bool)
    for saved in record.glass_detector.walls:
        start, span = complex(*saved.start), complex(*saved.end) - complex(*saved.start)
        if not 0 < abs(span) < LONGEST_WALL_M:
            raise GlassError(f"cannot read {path}: the wall at {saved.start} is {abs(span)} m long")
        spots = start + span * np.linspace(0, 1, 2 + int(abs(span) / SPACING_M))
        spots = spots[glass.query(as_xy(spots))[0] < record.resolution]
        heights_m = saved.bottom, np.nan if saved.top is None else saved.top
        placement = Placement(start, 1j * span / abs(span), heights_m, 1.0, 0.03, 0.03)
        wall = Wall(Track(placement, remembered=True), spots)
        if len(line := wall.points()):
            own = np.unique(np.concatenate(glass.query_ball_point(as_xy(line), record.resolution)))
            walled[own.astype(int)] = True
            archive.add(wall, _spread(cells[own.astype(int)], record.resolution, resolution_m))
    archive.draw(_spread(cells[~walled], record.resolution, resolution_m))
    return record.glass_detector.frame, archive


def write_map(path: Path, frame: str, archive: Archive) -> None:
    """The picture is named for its content and lands first, so the pair is never half new."""
    old_image = None
    if path.exists():
        old = read_record(MapRecord, path)
        if old.glass_detector.frame != frame:
            raise GlassError(f"{path} holds a map of '{old.glass_detector.frame}', not '{frame}'")
        old_image = old.image
    costs, corner = as_grid(as_xy(archive.cells()), archive.resolution_m)
    grey = np.where(costs[::-1] > 0, 0, 254).astype(np.uint8)
    digest = hashlib.sha256(f"{grey.shape}".encode() + grey.tobytes()).hexdigest()
    image = f"{path.stem}.{digest[:8]}.png"
    record = MapRecord(
        image=image,
        resolution=archive.resolution_m,
        origin=(round(corner[0], 6), round(corner[1], 6), 0.0),
        glass_detector=Extras(version=1, walls=list(map(_saved, archive.walls)), frame=frame),
    )
    with atomic(path.parent / image) as partial:
        write_picture(partial, grey)
    with atomic(path) as partial:
        text = yaml.safe_dump(
            record.model_dump(mode="json"), sort_keys=False, default_flow_style=None
        )
        partial.write_text(text)
    if old_image != image and _is_ours(path, old_image or ""):
        (path.parent / str(old_image)).unlink(missing_ok=True)


def _spread(cells: Points, side_m: float, resolution_m: float) -> Points:
    """Enough points in each cell to leave no gaps in a finer grid."""
    count = math.ceil(side_m / resolution_m)
    steps = side_m * ((np.arange(count) + 0.5) / count - 0.5)
    return (cells[:, None, None] + steps + 1j * steps[:, None]).ravel()


def _is_ours(path: Path, image: str) -> bool:
    """Whether we named this picture, and no copy of the YAML file beside it still needs it."""
    named = re.fullmatch(rf"{re.escape(path.stem)}\.[0-9a-f]{{8}}\.png", image)
    copies = (other for other in path.parent.glob("*.y*ml*") if other.is_file())
    return bool(named) and not any(image.encode() in other.read_bytes() for other in copies)


def _saved(wall: Wall) -> SavedWall:
    spots, (bottom, top) = wall.spots["point"], wall.placement.heights_m
    along = dot(1j * wall.placement.normal, spots)
    start, end = as_xy(spots[[along.argmin(), along.argmax()]]).round(4).tolist()
    known_top = round(top, 3) if np.isfinite(top) else None
    return SavedWall(start=start, end=end, bottom=round(bottom, 3), top=known_top)
