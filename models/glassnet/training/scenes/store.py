"""Rendered shots on disk: one folder each, with pictures, masks, layers and the scene's truth."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glassnet.errors import GlassError
from glassnet.files import atomic
from glassnet.pictures import write_picture
from glassnet.training.scenes.buildings import Scene
from glassnet.training.scenes.layers import Layers, Look
from glassnet.training.scenes.layout import Opening
from glassnet.training.scenes.shots import View

RECORD = "shot.json"


@dataclass(frozen=True)
class Shot:
    """A still, a triplet or a drive."""

    folder: Path
    views: list[View]
    panes: list[Opening]
    doorways: list[Opening]
    walls: list[Opening] = field(default_factory=list)

    @classmethod
    def load(cls, folder: Path) -> "Shot":
        try:
            record = json.loads((folder / RECORD).read_text())
            listed = record["panes"], record["doorways"], record.get("walls", [])
            openings = ([Opening(**row) for row in rows] for rows in listed)
            return cls(folder, [View(**row) for row in record["views"]], *openings)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise GlassError(f"{folder / RECORD} is not a rendered shot: {error!r}") from error

    def image_path(self, index: int) -> Path:
        return self.folder / "image" / f"{index:04}.jpg"

    def mask_path(self, index: int) -> Path:
        return self.folder / "mask" / f"{index:04}.png"

    def layers_path(self, index: int) -> Path:
        return self.folder / "layers" / f"{index:04}.npz"

    @property
    def has_depth(self) -> bool:
        return self.layers_path(0).exists()

    def flow(self, source: int, target: int) -> NDArray[np.float32]:
        """(H, W, 2): how many pixels each point moves. In glass, it is the point behind."""
        depth_m = Layers.load(self.layers_path(source)).depth_m.astype(np.float64)
        height, width = depth_m.shape
        first, second = self.views[source], self.views[target]
        rays = first.rays(width, height)
        second_from_first = np.linalg.inv(second.world_from_optical) @ first.world_from_optical
        points = (rays * depth_m[..., None]) @ second_from_first[:3, :3].T + second_from_first[
            :3, 3
        ]
        moved = points[..., :2] / np.maximum(points[..., 2:], 0.05) - rays[..., :2]
        return np.asarray(moved * first.intrinsics(width, height)[0, 0], dtype=np.float32)


def find_shots(root: Path) -> list[Shot]:
    """Every finished shot at or below `root`."""
    records = (path.relative_to(root) for path in root.rglob(RECORD))
    finished = (path for path in records if not any(part[0] == "." for part in path.parts))
    return [Shot.load(root / path.parent) for path in sorted(finished)]


def save_scene(folder: Path, scene: Scene, frames: list[Layers], seed: int) -> None:
    """Write all shots of a scene, whole or not at all. `frames` follows the order of its views."""
    rng, remaining, layout = np.random.default_rng(seed), iter(frames), scene.layout
    with atomic(folder) as partial:
        for number, views in enumerate(scene.shots):
            shot = Shot(partial / str(number), views, layout.panes, layout.doorways, layout.walls())
            own = [next(remaining) for _ in views]
            look = Look.draw(rng, own[len(own) // 2])
            shot.layers_path(0).parent.mkdir(parents=True)
            for index, layers in enumerate(own):
                write_picture(shot.image_path(index), look.develop(layers))
                write_picture(shot.mask_path(index), layers.mask)
                layers.save(shot.layers_path(index))
            record = {**asdict(shot), "seed": seed, "kind": scene.kind}
            del record["folder"]
            (shot.folder / RECORD).write_text(json.dumps(record))
