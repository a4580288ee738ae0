"""Random materials, models and panoramas, from an asset folder or procedural."""

import colorsys
import csv
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from glassnet.errors import GlassError
from glassnet.training.scenes.layout import Material, Triple

FLOORS = ("Tiles", "WoodFloor", "Carpet", "Marble", "Terrazzo", "Concrete", "Granite", "Travertine")
WALLS = ("Plaster", "Concrete", "Bricks", "Wood", "Marble", "Wallpaper", "Tiles", "Travertine")
GROUND = ("PavingStones", "Asphalt", "Concrete", "Tiles")
HELD_OUT_ONE_IN = 6
WHITE = (1.0, 1.0, 1.0)


@dataclass
class Assets:
    """The files that scenes may draw on. With none, materials and sky are procedural."""

    textures: list[tuple[str, Path]] = field(default_factory=list)
    panoramas: list[tuple[str, Path]] = field(default_factory=list)
    models: list[tuple[Path, Triple]] = field(default_factory=list)
    pictures: list[Path] = field(default_factory=list)

    @classmethod
    def scan(cls, root: Path, held_out: bool, pictures: list[Path]) -> "Assets":
        """Index `root`. Held-out scenes and training scenes share no texture or panorama."""

        def rows(folder: str) -> list[dict[str, str]]:
            index = root / folder / "index.csv"
            if not index.is_file():
                raise GlassError(f"{index} is missing: {root} is not an asset folder")
            return list(csv.DictReader(index.read_text(encoding="utf-8-sig").splitlines()))

        def side(folder: str, column: str) -> list[tuple[str, Path]]:
            return [
                (row[column], root / folder / row["file"])
                for row in rows(folder)
                if (zlib.crc32(row["file"].encode()) % HELD_OUT_ONE_IN == 0) == held_out
            ]

        models = [
            (
                root / "models" / row["file"],
                (float(row["size_x"]), float(row["size_z"]), float(row["size_y_up"])),
            )
            for row in rows("models")
            if float(row["size_y_up"]) > 0.45 and int(row["faces"]) < 9000
        ]
        return cls(side("textures", "category"), side("hdri", "kind"), models, pictures)


class Palette(Random):
    """A seeded random source that also knows what buildings are made of."""

    def __init__(self, seed: int, *, assets: Assets) -> None:
        """Python 3.10's `Random` refuses a second positional argument."""
        super().__init__(seed)
        self.assets = assets

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def spread(self, low: float, high: float) -> float:
        """Log-uniform between `low` and `high`."""
        return float(low * (high / low) ** self.random())

    def colour(self, saturation: float, darkest: float, lightest: float) -> Triple:
        hue = self.uniform(0.03, 0.14) if self.chance(0.5) else self.random()
        return colorsys.hsv_to_rgb(hue, self.random() * saturation, self.uniform(darkest, lightest))

    def paint(self) -> Material:
        pale = self.chance(0.72)
        return Material(self.colour(0.2, 0.55, 0.85) if pale else self.colour(0.8, 0.03, 0.55))

    def vivid(self, emission: float = 0.0) -> Material:
        return Material(self.colour(1.0, 0.03, 0.9), 0.5, emission=emission)

    def textured(self, categories: tuple[str, ...], roughness: float = 0.6) -> Material:
        category = self.choice(categories)
        files = [path for kind, path in self.assets.textures if kind == category]
        if not files or self.chance(0.15):
            side = self.uniform(0.3, 1.0)
            joints = (side, side * self.choice((1.0, 1.0, 0.5, 0.2)))
            return Material(self.colour(0.35, 0.1, 0.75), roughness, joints_m=joints)
        return Material(WHITE, roughness, texture=self.choice(files), tile_m=self.uniform(0.6, 1.6))

    def floor(self) -> Material:
        glossy = self.chance(0.5)
        return self.textured(FLOORS, self.uniform(0.03, 0.2) if glossy else self.uniform(0.3, 0.9))

    def wall(self) -> Material:
        return self.paint() if self.chance(0.62) else self.textured(WALLS, self.uniform(0.15, 0.9))

    def trim(self) -> Material:
        """Frames, handles and posts."""
        return self.choice(
            (
                Material(self.colour(0.2, 0.01, 0.06), 0.4),
                Material(self.colour(0.2, 0.01, 0.2), 0.4),
                Material(self.colour(0.08, 0.4, 0.8), 0.35, metallic=0.8),
                Material(self.colour(0.08, 0.6, 0.85), 0.4),
                self.textured(("Wood",)) if self.chance(0.7) else self.vivid(),
            )
        )

    def picture(self, emission: float = 0.0) -> Material:
        """A poster, or a screen when it emits."""
        if not self.assets.pictures:
            return self.vivid(emission)
        texture = self.choice(self.assets.pictures)
        return Material(WHITE, self.uniform(0.2, 0.8), 0.0, emission, texture, None)

    def panorama(self, kinds: tuple[str, ...]) -> Path | None:
        files = [path for kind, path in self.assets.panoramas if kind in kinds]
        return self.choice(files) if files else None
