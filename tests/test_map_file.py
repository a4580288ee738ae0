import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from glass_detector.mapping.map_file import read_map, write_map
from glass_detector.mapping.plane import Motion
from glass_detector.mapping.yaml_records import read_record
from glass_detector.mapping.zones import Zones
from glassnet import GlassError
from glassnet.pictures import read_picture, write_picture
from true_masks import CLOSED, FACING, WALL, Mapper, straight


@pytest.fixture(scope="module")
def mapped():
    return Mapper().see(straight(), CLOSED)


@pytest.fixture
def path(mapped, tmp_path):
    write_map(tmp_path / "first floor.yaml", "map", mapped.snapshot())
    return tmp_path / "first floor.yaml"


def loaded(path):
    mapper = Mapper()
    mapper.replace(read_map(path, 0.05)[1])
    return mapper


def cells(points):
    return set(map(tuple, np.floor(points / 0.05).astype(int).tolist()))


@pytest.mark.parametrize("seed", range(8))
def test_a_map_comes_back_cell_for_cell(mapped, tmp_path, seed):
    rng, path = np.random.default_rng(seed), tmp_path / "map.yaml"
    archive = mapped.snapshot().moved(
        Motion(complex(*rng.normal(size=2)), complex(*rng.normal(0, 50, 2)))
    )
    expected = cells(archive.cells().view(float).reshape(-1, 2))
    for _ in range(3):
        write_map(path, "map", archive)
        archive = read_map(path, 0.05)[1]
    assert cells(loaded(path).points()) == expected


def test_format_1_opens_and_its_door_can_still_be_cleared():
    mapper = loaded(Path(__file__).parent / "maps" / "version-1.yaml")
    assert mapper.covers(CLOSED) > 0.99
    assert mapper.see([FACING] * 20, WALL).door_m > 0.75


def test_the_picture_is_what_nav2s_map_server_expects(mapped, path):
    record = yaml.safe_load(path.read_text())
    rows, columns = np.nonzero(read_picture(path.parent / record["image"])[::-1, :, 0] == 0)
    points = (np.column_stack([columns, rows]) + 0.5) * record["resolution"] + record["origin"][:2]
    assert cells(points) == cells(mapped.points())
    assert (record["negate"], record["mode"]) == (0, "trinary")


def test_what_is_erased_from_the_picture_or_drawn_on_it_counts(path):
    (image,) = path.parent.glob("*.png")
    grey = read_picture(image)[..., 0]
    grey[:, 35:54] = 255
    write_picture(
        image, np.vstack([np.zeros_like(grey[:1]), np.full((40, grey.shape[1]), 255, "u1"), grey])
    )
    mapper = loaded(path)
    assert mapper.door_m > 0.8
    assert (mapper.points()[:, 1] > 1.9).sum() == grey.shape[1]


def test_a_file_cut_off_anywhere_is_refused_and_never_overwritten(mapped, path):
    text = path.read_text()
    for length in range(0, text.index("frame:") + 6, 7):
        path.write_text(text[:length])
        with pytest.raises(GlassError, match="first floor"):
            read_map(path, 0.05)
        with pytest.raises(GlassError):
            write_map(path, "map", mapped.snapshot())
        assert path.read_text() == text[:length]


def test_a_damaged_picture_is_refused(path):
    (image,) = path.parent.glob("*.png")
    image.write_bytes(image.read_bytes()[:50])
    with pytest.raises(GlassError, match="first floor"):
        read_map(path, 0.05)


def test_a_map_of_another_frame_does_not_overwrite_it(mapped, path):
    with pytest.raises(GlassError, match="holds a map of 'map'"):
        write_map(path, "odom", mapped.snapshot())


def test_saving_again_drops_the_old_picture_unless_a_copy_needs_it(mapped, path):
    write_map(path, "map", Mapper().snapshot())
    assert len(list(path.parent.glob("*.png"))) == 1
    assert not len(loaded(path).points())
    write_map(path, "map", mapped.snapshot())
    backup = shutil.copy(path, path.with_suffix(".yaml.bak"))
    write_map(path, "map", Mapper().snapshot())
    assert loaded(backup).covers(CLOSED) > 0.99


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_zones_as_editors_save_them(tmp_path, encoding):
    text = "# the café\r\ndoor:\r\n  - [[0, 0], [1e0, 0], [1, 1.5]]\r\nnever:\r\n"
    (tmp_path / "zones.yaml").write_bytes(text.encode(encoding))
    assert read_record(Zones, tmp_path / "zones.yaml") == Zones(door=[[(0, 0), (1, 0), (1, 1.5)]])


@pytest.mark.parametrize("text", ["doors: []", "door: [[[0, 0], [1, 1]]]", "door: [", "- 1"])
def test_bad_zones_are_named(tmp_path, text):
    (tmp_path / "zones.yaml").write_text(text)
    with pytest.raises(GlassError, match="zones"):
        read_record(Zones, tmp_path / "zones.yaml")
