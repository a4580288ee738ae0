"""Labels as people save them."""

import base64
import json

import cv2
import numpy as np
import pytest
from PIL import Image

from glassnet import GlassError
from glassnet.pictures import write_picture
from glassnet.training.photos import check_photos, find_photos
from glassnet.training.polygons import add_to_coco, empty_coco, to_labelme

GLASS = np.zeros((60, 80), np.uint8)
GLASS[5:41, 11:50] = 1
CLEAN = 255 * GLASS


def palette(*colours):
    picture = Image.fromarray(GLASS).convert("P")
    picture.putpalette(colours)
    return picture


def layers(*channels):
    return Image.fromarray(np.dstack(channels))


MASKS = {
    "ones.png": Image.fromarray(GLASS),
    "UPPER.PNG": Image.fromarray(CLEAN),
    "bits.png": Image.fromarray(GLASS > 0),
    "voc palette.png": palette(0, 0, 0, 128, 0, 0),
    "white palette.gif.png": palette(0, 0, 0, 255, 255, 255),
    "rgb.bmp": layers(CLEAN, CLEAN, CLEAN),
    "rgb ones.png": layers(GLASS, GLASS, GLASS),
    "blue.png": layers(0 * GLASS, 0 * GLASS, CLEAN),
    "black paint.png": layers(0 * GLASS, 0 * GLASS, 0 * GLASS, CLEAN),
    "white paint.png": layers(*[CLEAN | 255] * 3, CLEAN),
    "16-bit ones.png": Image.fromarray(GLASS.astype("u2")),
    "16-bit 255.tif": Image.fromarray(CLEAN.astype("u2")),
    "16-bit.png": Image.fromarray(GLASS.astype("u2") * 65535),
    "lossy.JPG": Image.fromarray(CLEAN),
}


@pytest.fixture
def folder(tmp_path):
    write_picture(tmp_path / "image" / "a.jpg", np.dstack([CLEAN] * 3))
    (tmp_path / "mask").mkdir()
    return tmp_path


def labels_in(folder):
    return find_photos(folder)[0].read()[1]


@pytest.mark.parametrize("name", MASKS)
def test_every_kind_of_mask_reads_the_same(folder, name):
    MASKS[name].save(folder / "mask" / f"a.{name.rpartition('.')[2]}")
    np.testing.assert_array_equal(labels_in(folder), CLEAN)


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_mid_grey_is_ignored(folder, suffix):
    write_picture(folder / "mask" / f"a.{suffix}", 128 * GLASS)
    np.testing.assert_array_equal(labels_in(folder), 128 * GLASS)


@pytest.mark.parametrize("turned", [True, False])
def test_a_turned_photo_takes_its_mask_either_way_up(folder, turned):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(CLEAN).save(folder / "image" / "a.jpg", exif=exif)
    write_picture(folder / "mask" / "a.png", np.rot90(CLEAN, -turned))
    image, labels = find_photos(folder)[0].read()
    np.testing.assert_array_equal(labels, np.rot90(CLEAN, -1))
    np.testing.assert_array_equal(image[..., 0] > 128, labels > 0)


def test_a_missing_doubled_or_mis_sized_mask_is_named(folder):
    with pytest.raises(GlassError, match=r"a\.jpg has no mask"):
        find_photos(folder)
    write_picture(folder / "mask" / "a.png", CLEAN[:30])
    with pytest.raises(GlassError, match=r"a\.png is 80x30, but .*a\.jpg is 80x60"):
        check_photos(find_photos(folder))
    (folder / "image" / "a.json").write_text("{}")
    with pytest.raises(GlassError, match=r"both .*a\.png and .*a\.json"):
        find_photos(folder)


@pytest.mark.parametrize("kind", ["labelme", "coco"])
def test_polygons_come_back_with_their_holes(folder, kind):
    mask = CLEAN.copy()
    mask[15:30, 20:35], mask[48:, 60:] = 0, 255
    add_to_coco(coco := empty_coco(), "export\\a.jpg", mask)
    name, record = ("x.json", coco) if kind == "coco" else ("image/a.json", to_labelme("", mask))
    (folder / name).write_text(json.dumps(record), "utf-8-sig")
    assert np.count_nonzero(labels_in(folder) != mask) <= 4


def test_other_shapes_that_tools_save(folder):
    brush = base64.b64encode(cv2.imencode(".png", np.ones((6, 39), np.uint8))[1]).decode()
    shapes = [
        {"label": "Glass", "shape_type": "rectangle", "points": [[49.2, 34], [11, 5]]},
        {"label": "glass", "shape_type": "mask", "points": [[11, 35], [49, 40]], "mask": brush},
    ]
    (path := folder / "image" / "a.json").write_text(
        json.dumps(record := to_labelme("", CLEAN) | {"shapes": shapes, "imageWidth": 80.0})
    )
    np.testing.assert_array_equal(labels_in(folder), CLEAN)
    path.write_text(json.dumps(record).replace("49.2", "NaN"))
    with pytest.raises(GlassError, match="NaN"):
        labels_in(folder)
    shapes[0]["label"] = "window"
    path.write_text(json.dumps(record))
    with pytest.raises(GlassError, match=r"a\.json: the label 'window'"):
        labels_in(folder)
    path.unlink()
    add_to_coco(coco := empty_coco(), "a.jpg", CLEAN)
    coco["annotations"][0]["segmentation"] = {"counts": [665, *[36, 24] * 38, 36, 1819]}
    (folder / "coco.json").write_text(json.dumps(coco))
    np.testing.assert_array_equal(labels_in(folder), CLEAN)
