"""The command line, run as a user runs it."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore
from safetensors.numpy import save_file

from conftest import TOY
from glass_detector import timing
from glass_detector.cli.__main__ import main
from glassnet import Detector
from glassnet.pictures import read_picture, write_picture
from glassnet.training.photos import find_photos
from glassnet.weights import Weights


def cli(*words):
    command = [sys.executable, "-m", "glass_detector.cli", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True)


def detect(source, out, *options):
    done = cli("detect", source, "--out", out, *options)
    assert done.returncode == 0, done.stderr
    return {path.stem: read_picture(path)[..., 0] for path in sorted(out.glob("masks/*.png"))}


def assert_refused(done, *phrases):
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert all(str(phrase) in line for phrase in phrases), line


def write_bag(path, frames, topics):
    store = get_typestore(Stores.ROS2_JAZZY)
    kind = "sensor_msgs/msg/Image"
    image, header = store.types[kind], store.types["std_msgs/msg/Header"]
    time = store.types["builtin_interfaces/msg/Time"]
    with Writer(path, version=9) as bag:
        for topic in topics:
            link = bag.add_connection(topic, kind, typestore=store)
            for index, rgb in enumerate(frames):
                stamp, (height, width, _) = time(5 + index // 5, index % 5 * 200_000_000), rgb.shape
                data = rgb[..., ::-1].ravel()
                message = image(header(stamp, "camera"), height, width, "bgr8", 0, 3 * width, data)
                bag.write(link, index + 1, store.serialize_cdr(message, kind))


@pytest.fixture(scope="module")
def streamed(frames):
    detector = Detector()
    return [detector(frame).mask for frame in frames]


@pytest.fixture
def folder(tmp_path, frames):
    for number, frame in enumerate(frames, start=9):
        write_picture(tmp_path / "ä folder" / f"frame {number}.png", frame)
    (tmp_path / "ä folder" / "._frame 9.png").write_text("what macOS leaves beside a file")
    return tmp_path / "ä folder"


def test_a_folder_is_one_stream_in_numeric_order(folder, tmp_path, streamed):
    masks = detect(folder, tmp_path / "out")
    np.testing.assert_array_equal([masks[f"frame {number}"] for number in (9, 10, 11)], streamed)
    assert len(list(tmp_path.glob("out/overlays/*.jpg"))) == 3


def test_stills_equal_single_photos(folder, tmp_path):
    alone = detect(folder / "frame 11.png", tmp_path / "out")["frame 11"]
    np.testing.assert_array_equal(detect(folder, tmp_path / "out", "--stills")["frame 11"], alone)


def test_a_video(frames, tmp_path, streamed):
    path = tmp_path / "drive.avi"
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"FFV1"), 5, frames[0].shape[1::-1])
    for frame in frames:
        video.write(frame[..., ::-1].copy())
    video.release()
    np.testing.assert_array_equal(list(detect(path, tmp_path / "out").values()), streamed)


def test_a_bag_with_colour_and_depth(frames, tmp_path, streamed):
    write_bag(tmp_path / "bag", frames, ["/camera/color/image_raw", "/camera/depth/image_raw"])
    masks = detect(tmp_path / "bag", tmp_path / "out")
    np.testing.assert_array_equal(list(masks.values()), streamed)


def test_a_bag_with_two_cameras_lists_them(frames, tmp_path):
    write_bag(tmp_path / "bag", frames[:1], ["/front/image", "/rear/image"])
    assert_refused(cli("detect", tmp_path / "bag", "--out", tmp_path), "/front/image, /rear/image")
    assert len(detect(tmp_path / "bag", tmp_path / "out", "--topic", "rear/image")) == 1


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.mp4", "a.bag", "a.db3", "a.mcap", "a.txt"])
@pytest.mark.parametrize("content", [None, b"", b"not what its name says\n" * 50])
def test_unreadable_input(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert_refused(cli("detect", tmp_path / name, "--out", tmp_path / "out"), name)
    assert not (tmp_path / "out").exists()


def test_a_users_own_masks_are_not_overwritten(folder, tmp_path):
    label = tmp_path / "masks" / "frame 9.png"
    label.parent.mkdir()
    label.write_text("an afternoon's work")
    assert_refused(cli("detect", folder, "--out", tmp_path), label)
    assert label.read_text() == "an afternoon's work"


@pytest.mark.parametrize(
    "fault, phrase",
    [
        ("missing", "no weights"),
        ("cut off", "not a readable"),
        ("flipped bit", "corrupt"),
        ("other model", "some other model"),
        ("later format", "does not suit this release"),
        ("wrong shape", "does not match its configuration"),
    ],
)
def test_bad_weights(folder, tmp_path, fault, phrase):
    good, path = Weights.open("mvgd-small"), tmp_path / "bad.safetensors"
    data = good.path.read_bytes()
    if fault == "cut off":
        path.write_bytes(data[: len(data) // 2])
    elif fault == "flipped bit":
        path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    elif fault == "other model":
        save_file({"weight": np.zeros(3)}, path)
    elif fault == "later format":
        replace(good, path=path, card=good.card.model_copy(update={"format": 99})).save()
    elif fault == "wrong shape":
        tensors = good.tensors | {"coarse_decoder.head.bias": np.zeros(7, np.float32)}
        replace(good, path=path, tensors=tensors).save()
    assert_refused(cli("detect", folder, "--out", tmp_path, "--model", path), path.name, phrase)


@pytest.mark.parametrize("option, value", [("--backend", "tpu"), ("--threshold", "1.5")])
def test_bad_settings(option, value):
    assert_refused(cli("prepare", option, value), value)


def test_evaluate_records_its_scores(frames, tmp_path):
    copy = shutil.copy(Weights.open("mvgd-small").path, tmp_path)
    mask = Detector()(frames[0]).mask
    write_picture(tmp_path / "image" / "a.png", frames[0])
    write_picture(tmp_path / "mask" / "a.png", np.full_like(mask, 255))
    done = cli(
        "evaluate", tmp_path, "--model", copy, "--record", "mine", "--worst", tmp_path / "w.png"
    )
    iou = json.loads(done.stdout)["iou"]
    assert iou == pytest.approx((mask > 0).mean(), abs=1e-4)
    assert Weights.open(copy).card.scores["mine"]["iou"] == iou
    assert read_picture(tmp_path / "w.png").shape == (240, 1280, 3)


def test_bench_reports_every_row(tmp_path, monkeypatch):
    monkeypatch.setattr(timing, "MVGD_PAPER", TOY)  # the real one takes a minute on one core
    options = "--model", "mvgd-small", "--backend", "onnxruntime", "--rounds", "1", "--threads", "1"
    main(["bench", *options, "--json", str(tmp_path / "times.json")])
    rows = json.loads((tmp_path / "times.json").read_text())["rows"]
    *_, ours, _, swin, paper = rows.values()
    assert "mvgd-paper" in list(rows)[-1]
    for row in (ours, paper):
        ratio = swin["median_ms"] / row["median_ms"]
        assert row["speed_vs_swin_b"] == pytest.approx(ratio, rel=0.05, abs=0.01)
    assert list(ours["stages_ms"]) == ["resize", "network", "steady", "mask"]
    assert 0 < ours["logit_error"] < 2


def test_drafts_can_be_trained_on_and_a_corrected_one_is_kept(folder, tmp_path, streamed):
    write_picture(corrected := tmp_path / "mask" / "frame 10.png", 0 * streamed[1])
    assert cli("draft", folder, "--out", tmp_path).returncode == 0
    labels = find_photos(tmp_path)[0].read()[1]
    assert (labels == streamed[0])[labels != 128].mean() > 0.95
    assert not read_picture(corrected).any()


def test_drafted_polygons_and_a_glass_free_drive_tune_a_model(frames, tmp_path):
    options = ("--least-sure", 2, "--format", "labelme", "--out", labelled := tmp_path / "labelled")
    write_bag(tmp_path / "bag", frames, ["/camera"])
    assert cli("draft", tmp_path / "bag", *options).returncode == 0
    assert [photo.read()[1].any() for photo in find_photos(labelled)] == [True, True]
    assert_refused(cli("tune", labelled, "--out", tmp_path / "a"), "at least 5 frames")
    brief = "--model", "mvgd-nano", "--backend", "torch", "--steps", 8, "--out", tmp_path / "a"
    done = cli("tune", "--no-glass", *[tmp_path / "bag"] * 2, *brief)
    report = json.loads(done.stdout)
    assert (report["tuned_on"], report["held_out"]) == (5, 1)
    assert report["after"]["glass_free_marked"] < report["before"]["glass_free_marked"]
    assert_refused(cli("tune", labelled, "--out", tmp_path / "a"), "exists")


@pytest.mark.parametrize(
    ("option", "part"), [("--flow-steps", "RAFT"), ("--triplet-steps", "the motion modules")]
)
def test_train_leaves_no_part_untrained(option, part, tmp_path):
    done = cli("train", option, 0, "--work", tmp_path, "--out", tmp_path / "out")
    assert_refused(done, f"{part} would stay untrained")
