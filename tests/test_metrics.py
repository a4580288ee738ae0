from dataclasses import replace

import numpy as np
import pytest

from glassnet.training.evaluation import doorway_scores, entry_scores
from glassnet.training.metrics import Means, end_point_error, flicker, mask_scores
from true_masks import DOORWAY, FACING, true_mask


def test_scores_agree_with_pysodmetrics():
    rows, columns = np.mgrid[:60, :80]
    glass = (np.hypot(rows - 25, columns - 30) < 18) | (columns > 70)
    confidence = (0.5 * glass + 0.3 + 0.3 * np.sin(rows / 5) * np.cos(columns / 7)).clip(0, 1)
    scores = mask_scores(confidence > 0.55, confidence.astype("f4"), 255 * glass)
    # From PySODMetrics 1.6.2, with `normalize=False`.
    assert scores == pytest.approx(
        {
            "iou": 0.826847,
            "f_beta": 0.883337,
            "ber": 0.060589,
            "accuracy": 0.936042,
            "weighted_f": 0.563686,
            "mae": 0.27302,
        },
        abs=1e-5,
    )


def test_ignored_pixels_count_for_nothing():
    means, mask = Means(), np.array([[255, 255, 255, 0]], np.uint8)
    for labels in ([255, 128, 0, 255], [0, 0, 0, 0], [0, 128, 0, 0]):
        means.add(mask_scores(mask, mask / 255, np.array([labels], np.uint8)))
    expected = {"frames_with_glass": 1, "iou": 1 / 3, "mae": 2 / 3, "ber": 0.75}
    expected |= {"glass_free_frames": 1, "glass_free_marked": 0.75}
    assert {name: means.summary()[name] for name in expected} == pytest.approx(expected)


def test_a_mask_that_moves_with_the_scene_does_not_flicker():
    first, second = np.array([[1, 1, 0, 0, 0]]), np.array([[0, 1, 1, 0, 0]])
    flow, truth = np.tile([1.0, 0.0], (1, 5, 1)), [0 * first] * 2
    assert flicker([first, second], truth, flow) == 0
    assert flicker([first, first], truth, flow) == 1 / 4


def test_a_doorway_is_marked_from_a_fifth_of_its_opening():
    opening = true_mask(FACING, [DOORWAY])
    for rows, expected in ((20, 0), (60, 1)):
        mask = opening * (np.arange(240) < rows)[:, None]
        assert doorway_scores(mask, 0 * mask, FACING, DOORWAY) == {"doorways_marked": expected}


def test_end_point_error():
    assert end_point_error(np.array([[[3.0, 4.0], [0, 1]]]), np.zeros((1, 2, 2))) == 3


@pytest.mark.parametrize(("late", "expected"), [(1, 1), (2, 0)])
def test_a_pane_is_marked_in_time_up_to_a_frame_after_it_enters(late, expected):
    views = [replace(FACING, stamp_s=0.2 * index) for index in range(4)]
    labels = [true_mask(FACING, [DOORWAY] * (index > 0)) for index in range(4)]
    masks = [truth * (index > late) for index, truth in enumerate(labels)]
    assert entry_scores(masks, labels, views, DOORWAY) == {"entries_marked": expected}
    assert entry_scores(masks[1:], labels[1:], views[1:], DOORWAY) == {}
