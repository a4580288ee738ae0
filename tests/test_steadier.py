import math

import cv2
import numpy as np
import pytest

from glassnet.runtime.steadier import Steadier

STILL = np.zeros((6, 8, 2), np.float32)
SCENE = cv2.resize(np.random.default_rng(0).integers(0, 256, (18, 24, 3), np.uint8), (96, 72))


def pane(left, right):
    """Sure logits on 96 x 72 pixels, which is 12 to a cell of the flow."""
    columns = np.arange(96)
    return np.tile(np.where((columns >= left) & (columns < right), 9, -9), (72, 1)).astype("f4")


def started(logits, watched_frames=10):
    steadier = Steadier()
    steadier.restart(SCENE, logits)
    for _ in range(watched_frames):
        steadier.advance(SCENE, logits, STILL, 0.2)
    return steadier


def test_one_frame_that_misses_a_pane_leaves_it_marked():
    assert (started(pane(0, 96)).advance(SCENE, pane(0, 0), STILL, 0.2) > 0).all()


@pytest.mark.parametrize("rate_hz", [5, 10, 30, 60])
@pytest.mark.parametrize("before, after", [(0, 96), (96, 0)])
def test_a_change_shows_within_0_3_s_at_any_rate(rate_hz, before, after):
    steadier, frames = started(pane(0, before)), range(math.ceil(0.3 * rate_hz))
    steadied = [steadier.advance(SCENE, pane(0, after), STILL, 1 / rate_hz) for _ in frames]
    np.testing.assert_array_equal(steadied[-1] > 0, pane(0, after) > 0)


@pytest.mark.parametrize("side", [1, -1])
def test_a_point_that_wavers_at_the_threshold_keeps_its_side(side):
    steadier = started(side * pane(0, 96))
    for logit in [0.5] * 10 + [-0.5] * 10:
        steadied = steadier.advance(SCENE, np.full((72, 96), logit, "f4"), STILL, 0.2)
        assert (side * steadied > 0).all()


def test_a_faint_pane_that_has_only_just_come_into_view_is_marked_at_once():
    faint = np.full((72, 96), 1, "f4")
    assert (started(pane(0, 0), 0).advance(SCENE, faint, STILL, 0.2) > 0).all()
    assert (started(pane(0, 0)).advance(SCENE, faint, STILL, 0.2) < 0).all()


@pytest.mark.parametrize("flow_cells", [2, 1.7, 2.3])
def test_a_turn_leaves_no_smear_though_the_flow_is_rough(flow_cells):
    turned = np.maximum(pane(0, 18), pane(54, 84))  # the first has just come into view
    flow = STILL + np.float32([flow_cells, 0])
    steadied = started(pane(30, 60)).advance(np.roll(SCENE, 24, axis=1), turned, flow, 0.03)
    np.testing.assert_array_equal(steadied > 0, turned > 0)


def test_an_unrelated_picture_has_no_past():
    steadied = started(pane(0, 48)).advance(SCENE[::-1] // 2, pane(48, 96), STILL, 0.03)
    np.testing.assert_array_equal(steadied, pane(48, 96))
