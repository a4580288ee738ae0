import zlib
from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from glass_detector.camera_topics import colour_camera
from glass_detector.images import ENCODINGS, to_reduced_rgb, to_rgb
from glassnet import GlassError

R, G, B = 200, 100, 50
Y, U, V = 123, 91, 175  # the same colour in BT.601


def message(encoding, rows, padding=3, big_endian=False):
    data = np.pad(np.array(rows, np.uint8), ((0, 0), (0, padding)))
    fields = {"width": 4, "height": 4, "step": data.shape[1], "is_bigendian": big_endian}
    return SimpleNamespace(encoding=encoding, data=data.tobytes(), **fields)


COLOURS = {
    "rgb8": [[R, G, B] * 4] * 4,
    "bgr8": [[B, G, R] * 4] * 4,
    "rgba8": [[R, G, B, 9] * 4] * 4,
    "bgra8": [[B, G, R, 9] * 4] * 4,
    "bayer_rggb8": [[R, G] * 2, [G, B] * 2] * 2,
    "bayer_bggr8": [[B, G] * 2, [G, R] * 2] * 2,
    "bayer_gbrg8": [[G, B] * 2, [R, G] * 2] * 2,
    "bayer_grbg8": [[G, R] * 2, [B, G] * 2] * 2,
    **{name: [[U, Y, V, Y] * 2] * 4 for name in ("yuv422", "uyvy")},
    **{name: [[Y, U, Y, V] * 2] * 4 for name in ("yuv422_yuy2", "yuyv")},
    "nv12": [[Y] * 4] * 4 + [[U, V] * 2] * 2,
    "nv21": [[Y] * 4] * 4 + [[V, U] * 2] * 2,
}


@pytest.mark.parametrize("encoding", COLOURS)
def test_a_known_colour_survives_padded_rows(encoding):
    np.testing.assert_allclose(
        to_rgb(message(encoding, COLOURS[encoding])), np.full((4, 4, 3), (R, G, B)), atol=2
    )


def test_grey_at_any_depth_and_byte_order():
    for encoded in (
        message("mono8", [[200] * 4] * 4),
        message("mono16", [[7, 200] * 4] * 4),
        message("mono16", [[200, 7] * 4] * 4, big_endian=True),
        message("mono16", [[0x80, 0x0C] * 4] * 4),  # 12 bits
        SimpleNamespace(
            format="bgr8; png", data=cv2.imencode(".png", np.full((4, 4), 200, np.uint8))[1]
        ),
    ):
        np.testing.assert_array_equal(to_rgb(encoded), np.full((4, 4, 3), 200))


@pytest.mark.parametrize(
    "bad, cause",
    [
        (message("16UC1", [[0] * 8] * 4), "depth topic"),
        (message("rgb8", [[0] * 12] * 3), "no 4x4 rgb8"),
        (SimpleNamespace(format="jpeg", data=b""), "not a readable"),
    ],
)
def test_bad_frames_are_named(bad, cause):
    with pytest.raises(GlassError, match=cause):
        to_rgb(bad)


def test_the_colour_camera_is_found_among_its_siblings():
    siblings = [
        "color/image_raw/compressed",
        "color/image_rect",
        "depth/image_rect_raw",
        "infra1/image_raw",
    ]
    topics = [f"/cam/{name}" for name in [*siblings, "color/image_raw"]] + [
        "/glass_mask",
        "/glass_overlay",
    ]
    assert colour_camera(topics) == "/cam/color/image_raw"
    with pytest.raises(GlassError, match="/cam/color/image_raw, /rear/image"):
        colour_camera([*topics, "/rear/image"])


@pytest.mark.parametrize("side", [9000, 60000])
def test_a_small_file_that_claims_a_huge_picture_is_refused_unread(side):
    data = bytearray(cv2.imencode(".png", np.zeros((2, 2), np.uint8))[1])
    data[16:24] = side.to_bytes(4, "big") * 2
    data[29:33] = zlib.crc32(data[12:29]).to_bytes(4, "big")
    with pytest.raises(GlassError, match=r"exceed 8192|too large"):
        to_rgb(SimpleNamespace(format="png", data=data))


@pytest.mark.parametrize("seed", range(5))
def test_any_message_gives_a_picture_of_its_size_or_a_clear_error(seed):
    rng, decoded = np.random.default_rng(seed), 0
    for _ in range(400):
        width, height, step = rng.integers(0, (9, 9, 40)).tolist()
        message = SimpleNamespace(width=width, height=height, step=step, is_bigendian=step % 2)
        message.encoding, message.data = rng.choice(list(ENCODINGS)), rng.bytes(rng.integers(600))
        with suppress(GlassError):
            rgb = to_rgb(message)
            assert (rgb.shape, rgb.dtype) == ((height, width, 3), np.uint8)
            decoded += 1
    assert decoded > 100


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp", ".ppm"])
def test_a_damaged_file_gives_a_picture_or_a_clear_error(suffix):
    rng, refused = np.random.default_rng(0), 0
    whole = cv2.imencode(suffix, rng.integers(0, 256, (16, 16, 3), np.uint8))[1]
    for _ in range(200):
        data = whole[: rng.integers(2 * len(whole))].copy()
        data[rng.integers(60, size=2).clip(max=len(data) - 1)[: len(data)]] = rng.integers(256)
        try:
            assert to_rgb(SimpleNamespace(format=suffix, data=data)).shape[2] == 3
        except GlassError:
            refused += 1
    assert refused > 20


@pytest.mark.parametrize(
    ("suffix", "width", "decoded"), [(".jpg", 1920, 480), (".jpg", 1922, 961), (".png", 1920, 1920)]
)
def test_a_large_jpeg_is_reduced_only_by_a_factor_that_divides_it(suffix, width, decoded):
    data = cv2.imencode(suffix, np.full((1080, width, 3), (B, G, R), np.uint8))[1]
    rgb, size = to_reduced_rgb(SimpleNamespace(format=suffix, data=data), (256, 192))
    assert (size, rgb.shape[1]) == ((width, 1080), decoded)
    np.testing.assert_allclose(rgb[9, 9], (R, G, B), atol=2)
