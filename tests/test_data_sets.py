"""The papers' data sets, as stand-ins with the same layouts."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from conftest import ROOT, TOY
from glassnet import Detector, GlassError
from glassnet.pictures import write_picture
from glassnet.training.data_sets import DATA_SETS
from glassnet.training.evaluation import Evaluation
from glassnet.training.learner import Learner
from glassnet.training.protocols import poly, train_as_published

STILLS = ("image/{}.jpg", "mask/{}.png")
VIDEO = ("JPEGImages/{}.jpg", "SegmentationClassPNG/{}.png")
LAYOUTS = {
    "gdd": (["GDD/test"], STILLS),
    "gsd": (["test"], STILLS),
    "trans10k": (["test/easy", "test/hard"], ("images/{}.jpg", "masks/{}_mask.png")),
    "vgsd-d": (["test/000", "test/001"], VIDEO),
    "mvgd-d": (["Test/a", "Test/b"], STILLS),
}


def write_frames(folder, names):
    """Red is glass."""
    for number in (1, 2, 10):
        glass = np.roll(np.arange(128) < 64, 8 * number) * np.full((96, 1), 255)
        picture = np.dstack([glass, 255 - glass, 0 * glass]).astype(np.uint8)
        write_picture(folder / names[0].format(number), picture)
        write_picture(folder / names[1].format(number), picture[..., 0])


@pytest.mark.parametrize("name", DATA_SETS)
def test_each_layout_is_read_as_it_unpacks(tmp_path, name):
    folders, names = LAYOUTS[name]
    for folder in folders:
        write_frames(tmp_path / folder, names)
    videos = DATA_SETS[name].sequences(tmp_path, "test")
    stems = [[photo.image_path.stem for photo in video] for video in videos]
    expected = [["1", "2", "10"]] if name.endswith("-d") else [["1"], ["2"], ["10"]]
    assert stems == expected * len(folders)
    with pytest.raises(GlassError, match="has no train/"):
        DATA_SETS[name].sequences(tmp_path, "train")


def test_the_table_is_in_the_papers_units():
    scores = {"iou": 0.5, "weighted_f": 0.6, "mae": 0.07, "ber": 0.08}
    assert DATA_SETS["gdd"].table("mine", scores).splitlines()[2:] == [
        "| CAGNet, published | 88.73 | 0.913 | 0.054 | 5.51 |",
        "| mine | 50.00 | 0.600 | 0.070 | 8.00 |",
    ]


def test_cagnets_rate_falls_to_a_hundredth():
    assert [poly(step, 2) for step in range(3)] == pytest.approx([1, 0.5405, 0.01], abs=1e-4)


def test_the_published_protocol_learns_a_video_and_logs_it(tmp_path):
    write_frames(tmp_path / "train" / "0", VIDEO)
    videos, out = DATA_SETS["vgsd-d"].sequences(tmp_path, "train"), tmp_path / "out"
    train_as_published(Learner(TOY, 0, tmp_path), videos, 2, 30, out, "")
    evaluation = Evaluation(Detector(out, "torch"))
    evaluation.add_videos(videos)
    assert evaluation.scores()["iou"] > 0.7  # marking everything scores 0.5
    (log,) = tmp_path.glob("tensorboard/published/events.out.tfevents.*")
    assert log.read_bytes().count(b"loss") == 45


def test_torchrun_shares_gradients_of_different_batches(tmp_path):
    (script := tmp_path / "run.py").write_text(f"""
import pathlib, torch
from glassnet.training import loop, processes

def loss(rng):
    return network(torch.eye(2)[processes.rank()].to(processes.device())).sum()

with processes.joined():
    folder, network = pathlib.Path({str(tmp_path)!r}), torch.nn.Linear(2, 1, bias=False)
    torch.nn.init.zeros_(network.weight)
    loop.optimise(network, loss, loop.Method(0.5, muon=False), 1, 0, folder / "stage.pt")
    torch.save(network.weight.detach(), folder / str(processes.rank()))
""")
    options = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    launcher = [sys.executable, "-m", "torch.distributed.run", *options, "--nproc-per-node=2"]
    settings = ["env", "CUDA_VISIBLE_DEVICES=", "GLOO_SOCKET_IFNAME=lo"]
    subprocess.run([*settings, *launcher, script], check=True, cwd=ROOT, timeout=200)
    for rank in "01":
        np.testing.assert_allclose(torch.load(tmp_path / rank), [[-0.5, -0.5]], atol=1e-4)
