"""The papers' data sets, as they unpack, and the papers' figures on them."""

from dataclasses import dataclass, field
from pathlib import Path

from glassnet.errors import GlassError
from glassnet.training.photos import IMAGE_FOLDERS, Photo, find_photos, subfolder

# Each score's heading, and the factor by which the papers print it.
GDD_COLUMNS = {"iou": 100, "weighted_f": 1, "mae": 1, "ber": 100}
VIDEO_COLUMNS = {"iou": 100, "f_beta": 100, "mae": 1, "ber": 1, "accuracy": 1}


@dataclass(frozen=True)
class DataSet:
    is_video: bool
    published: dict[str, tuple[float, ...]] = field(default_factory=dict)

    def sequences(self, root: Path, split: str) -> list[list[Photo]]:
        """The videos of `train` or `test`. A still is a video of one frame."""
        wrapped = (subfolder(folder, (split,)) for folder in (root, *sorted(root.glob("*/"))))
        if not (top := next(filter(None, wrapped), None)):
            raise GlassError(f"{root} has no {split}/ folder: give the data set as it unpacks")
        folders = [top] if subfolder(top, IMAGE_FOLDERS) else sorted(top.glob("[!.]*/"))
        videos = [find_photos(folder) for folder in folders if folder.is_dir()]
        if not videos:
            raise GlassError(f"{top} holds no pictures")
        return videos if self.is_video else [[photo] for video in videos for photo in video]

    def table(self, model: str, scores: dict[str, float]) -> str:
        """In Markdown, and in the papers' units."""
        columns = VIDEO_COLUMNS if self.is_video else GDD_COLUMNS
        own = tuple(factor * scores.get(name, float("nan")) for name, factor in columns.items())
        rows = [["", *columns], ["---"] * (1 + len(columns))]
        for name, figures in {**self.published, model: own}.items():
            rows.append([name, *(f"{figure:.{2 + (figure < 1)}f}" for figure in figures)])
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)


DATA_SETS = {
    "gdd": DataSet(False, {"CAGNet, published": (88.73, 0.913, 0.054, 5.51)}),
    "gsd": DataSet(False),
    "trans10k": DataSet(False),
    "vgsd-d": DataSet(True, {"MVGD-Net, published": (86.57, 92.53, 0.064, 0.061, 0.935)}),
    "mvgd-d": DataSet(True, {"MVGD-Net, published": (82.62, 89.14, 0.090, 0.087, 0.930)}),
}
