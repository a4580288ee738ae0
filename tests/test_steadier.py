import numpy as np
import pytest

from glassnet.runtime.steadier import Steadier

STILL = np.zeros((6, 8, 2), np.float32)


def pane(left, right):
    """Sure logits on 96 x 72 pixels, which is 12 to a cell of the flow."""
    columns = np.arange(96)
    return np.tile(np.where((columns >= left) & (columns < right), 9, -9), (72, 1)).astype("f4")


def started(logits):
    steadier = Steadier()
    steadier.restart(logits)
    return steadier


def test_one_frame_that_misses_a_pane_leaves_it_marked():
    np.testing.assert_array_equal(
        started(pane(0, 96)).advance(pane(0, 0), STILL, 0.2) > 0, pane(0, 96) > 0
    )


@pytest.mark.parametrize("rate_hz", [5, 10, 30, 60])
@pytest.mark.parametrize("before, after, within_s", [(0, 96, 0.3), (96, 0, 0.6)])
def test_a_change_shows_in_the_same_time_at_any_rate(rate_hz, before, after, within_s):
    steadier = started(pane(0, before))
    frames = range(int(within_s * rate_hz + 1e-9))
    steadied = [steadier.advance(pane(0, after), STILL, 1 / rate_hz) for _ in frames]
    np.testing.assert_array_equal(steadied[-1] > 0, pane(0, after) > 0)


def test_a_turn_leaves_no_smear_and_a_pane_that_enters_is_marked_at_once():
    turned = np.maximum(pane(0, 24), pane(54, 84))
    steadied = started(pane(30, 60)).advance(turned, STILL + np.float32([2, 0]), 0.03)
    np.testing.assert_allclose(steadied, turned, atol=1e-3)
