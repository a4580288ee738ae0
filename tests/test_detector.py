import cv2
import numpy as np
import pytest

from glassnet import Detector, GlassError
from glassnet.pictures import read_picture, resize
from glassnet.runtime.history import History
from glassnet.runtime.overlap import OverlappingDetector


@pytest.fixture(scope="module")
def detector():
    return Detector()


def histories(stamps):
    """What each frame is given, when a frame's state is its number."""
    history, given = History(), []
    for number, stamp in enumerate(stamps):
        past = history.advance(stamp)
        given.append(past and past.states)
        history.remember(number)
    return given


def test_frames_without_stamps_are_consecutive():
    assert histories([None] * 4) == [None, (0, 0), (1, 0), (2, 1)]


@pytest.mark.parametrize("rate_hz", [5, 15, 30, 120])
def test_triplets_are_a_fifth_of_a_second_apart_at_any_rate(rate_hz):
    last = 3 * rate_hz
    previous, older = histories(np.arange(last + 1) / rate_hz + 50)[-1]
    assert (last - previous) / rate_hz == pytest.approx(0.2, abs=0.02)
    assert (previous - older) / rate_hz == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("stamp", [10.2, 3.0, 12.0, 0.0, float("nan")])
def test_time_that_stalls_or_jumps_starts_a_new_history(stamp):
    assert histories([10.0, 10.2, stamp, 20.0, 20.2])[2:] == [None, None, (3, 3)]


def test_the_first_frame_finds_the_glass(detector, drive, frames):
    detector.reset()
    found = detector(frames[0])
    truth, marked = read_picture(drive.mask_path(14))[..., 0] > 0, found.mask > 0
    assert (truth & marked).sum() / (truth | marked).sum() > 0.7
    assert set(np.unique(found.mask)) == {0, 255}
    assert found.confidence[marked].min() >= 0.5 >= found.confidence[~marked].max()


def test_history_counts_until_it_is_reset(detector, frames):
    detector.reset()
    alone = detector(frames[2]).confidence
    assert not np.array_equal([detector(frame) for frame in frames][-1].confidence, alone)
    detector.reset()
    np.testing.assert_array_equal(detector(frames[2]).confidence, alone)


def test_overlapped_frames_give_the_results_of_calls_in_turn(detector, drive):
    overlapping = OverlappingDetector(threads=2)
    detector.reset()
    film = [(read_picture(drive.image_path(i)), i / 15) for i in range(8)]
    film[7] = film[7][0][::2, ::2], film[7][1]
    expected = [detector(*frame).confidence for frame in film]
    for _ in range(20):  # until the second engine has loaded
        started = [(overlapping.submit(*frame), overlapping.busy) for frame in film]
        for (found, _), confidence in zip(started, expected, strict=True):
            np.testing.assert_allclose(found.result().confidence, confidence, atol=1e-4)
        if all(busy for _, busy in started[2:7]):
            break
    else:
        pytest.fail("the frames never overlapped")
    mixed = [overlapping.submit(*frame, overlap=i % 3 > 0) for i, frame in enumerate(film)]
    np.testing.assert_allclose(mixed[6].result().confidence, expected[6], atol=1e-4)
    overlapping.close()


def test_one_thread_never_overlaps(frames):
    limited = OverlappingDetector(threads=1)
    assert all(limited.submit(frames[0], i / 15).done() for i in range(10))


@pytest.mark.parametrize("size", [(1, 1), (241, 427), (1920, 1080)])
def test_results_have_the_frames_size(detector, frames, size):
    found = detector(cv2.resize(frames[0], size)[:, ::-1])
    assert found.mask.shape == found.confidence.shape == size[::-1]


@pytest.mark.parametrize(
    "shape, kind", [((4, 4), "u1"), ((4, 4, 4), "u1"), ((4, 4, 3), "f4"), ((0, 4, 3), "u1")]
)
def test_other_arrays_are_refused(detector, shape, kind):
    with pytest.raises(GlassError, match="uint8 frame"):
        detector(np.zeros(shape, kind))


def test_shrinking_does_not_alias():
    stripes = np.tile(np.array([0, 0, 0, 240], np.uint8), (8, 768))
    assert np.abs(resize(stripes, (384, 2)).astype(int) - 60).max() <= 1
