"""The scene generator, as far as it goes without Blender."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from glass_detector.simulation import scoring
from glassnet.pictures import read_picture
from glassnet.training.scenes import buildings
from glassnet.training.scenes.layers import Layers, Look
from glassnet.training.scenes.layout import Opening
from glassnet.training.scenes.palette import Assets
from glassnet.training.scenes.shots import View
from glassnet.training.scenes.store import Shot, find_shots
from glassnet.training.unglazing import unglaze
from plain_shots import flat_layers, write_shots
from true_masks import true_mask


def test_a_seed_fixes_its_scene():
    assert buildings.build(5, Assets()) == buildings.build(5, Assets())
    assert buildings.build(5, Assets()) != buildings.build(6, Assets())


def test_a_drives_stills_include_its_last_frame():
    scene = buildings.build(1, Assets(), drive_frames=8)
    assert scene.stills(3).shots == [[scene.shots[0][index]] for index in (7, 4, 1)]


@pytest.mark.parametrize("seed", range(1, 20, 2))
def test_a_drive_ends_facing_an_open_door_between_floor_length_panes(seed):
    scene = buildings.build(seed, Assets(), drive_frames=5)
    door, last = scene.layout.doorways[0], scene.shots[0][-1]
    assert (last.x, last.y) == pytest.approx(((door.start[0] + door.end[0]) / 2, -1.3))
    assert last.yaw == pytest.approx(np.pi / 2)
    assert any(
        pane.bottom == 0 and pane.end == pytest.approx(door.start) for pane in scene.layout.panes
    )


@pytest.mark.parametrize("seed", range(1, 20, 2))
def test_recorded_walls_enclose_the_room_behind_and_leave_its_door_open(seed):
    layout = buildings.build(seed, Assets(), drive_frames=5, kinds=["office"]).layout
    walls, door = scoring.along(layout.walls()), layout.doorways[0]
    middle = np.mean([door.start, door.end], axis=0)
    assert np.linalg.norm(walls - middle, axis=1).min() > 0.3
    assert (walls[abs(walls[:, 0] - middle[0]) < 0.01, 1] > 2).any()


@pytest.mark.parametrize("kind", buildings.KINDS)
def test_every_kind_has_glass_and_open_doorways(kind):
    layouts = [buildings.build(seed, Assets(), kinds=[kind]).layout for seed in range(20)]
    assert sum(bool(layout.panes) for layout in layouts) >= 14
    assert sum(bool(layout.doorways) for layout in layouts) >= 5


def test_a_pane_leaves_picture_and_mask_together_unless_a_rail_crosses_it(tmp_path):
    view = View(0, 0, -2, 1, 0, 0, np.pi / 2, np.pi / 2)
    shot = Shot(tmp_path, [view], [Opening((-1, 0), (0, 0), -1, 3)], [])  # columns 32 to 64
    glazed = replace(flat_layers(0), depth_m=np.full((96, 128), 5, np.float16))
    always = SimpleNamespace(random=lambda: 0)
    (unglazed,) = unglaze(always, shot, range(1), [glazed])
    assert unglazed.mask[:, :30].all()
    for layer in (unglazed.mask, unglazed.coverage, unglazed.mirrored):
        assert not layer[:, 32:].any()
    glazed.depth_m[46:50] = 2  # a rail across the pane
    assert unglaze(always, shot, range(1), [glazed])[0].mask[:, :64].all()


def test_rendered_masks_lie_where_the_recorded_panes_project(drive):
    view, rendered = drive.views[20], read_picture(drive.mask_path(20))[..., 0] > 0
    projected = true_mask(view, drive.panes, view.rays(*rendered.shape[::-1])) > 0
    assert projected[rendered].mean() > 0.995
    assert rendered[projected].mean() > 0.75  # frames hide the rest


def test_a_sideways_step_moves_a_wall_by_focal_length_times_step_over_depth(tmp_path):
    first = View(0, 0, -2, 1, 0, 0, np.pi / 2, np.pi / 2)
    shot = Shot(tmp_path, [first, replace(first, x=0.1)], [], [])
    shot.layers_path(0).parent.mkdir()
    flat_layers(0).save(shot.layers_path(0))
    np.testing.assert_allclose(shot.flow(0, 1) - (-64 * 0.1 / 2, 0), 0, atol=1e-4)


def test_glass_mixes_what_is_behind_with_its_reflection():
    ones = np.ones((4, 4), np.float16)
    grey = np.dstack([ones] * 3)
    layers = Layers(0.5 * grey, 2 * grey, ones, ones.astype(np.uint8), ones, ones)
    look = Look(0.1, np.full(3, 0.8, np.float32), 0, 0, exposure=1, shoulder=0, contrast=0)
    assert (look.develop(layers) == round(255 * (0.9 * 0.8 * 0.5 + 0.1 * 2) ** (1 / 2.2))).all()


def test_saved_shots_are_found_again_and_unfinished_ones_are_not(tmp_path):
    scene = write_shots(tmp_path / "scene")
    write_shots(tmp_path / ".partial-1" / "scene")
    assert [shot.views for shot in find_shots(tmp_path)] == scene.shots
