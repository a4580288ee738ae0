import shutil

import numpy as np
import pytest
import torch

from conftest import TOY
from glassnet import Detector, GlassError
from glassnet.pictures import write_picture
from glassnet.training import loop
from glassnet.training.evaluation import Evaluation
from glassnet.training.photos import find_photos
from glassnet.training.recipe import Recipe
from glassnet.training.scenes.store import find_shots
from glassnet.training.stages import Trainer
from glassnet.weights import Weights
from plain_shots import write_shots

BRIEF = Recipe(flow_steps=3, coarse_steps=30, triplet_steps=25, photo_views=1, batch=2)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("renders") / "scene"
    write_shots(folder)
    return find_photos(folder / "0"), find_shots(folder)


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    work = tmp_path_factory.mktemp("work")
    Trainer(TOY, BRIEF, *data, work).run(work / "toy.safetensors", "CC0-1.0")
    return Weights.open(work / "toy.safetensors")


def test_training_learns_and_its_file_runs(trained, data):
    assert trained.card.licence == "CC0-1.0"
    assert trained.card.training["rendered_frames"] == 5
    evaluation = Evaluation(Detector(trained.path, "torch"))
    evaluation.add_shots(data[1])
    scores = evaluation.means.summary()
    assert scores["iou"] > 0.7  # marking everything scores 0.5
    assert scores["flow_pairs"] == 2


def test_a_killed_run_resumes_to_the_same_weights(trained, data, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    killed, steps = Trainer(TOY, BRIEF, *data, tmp_path), iter(range(5))
    loss = killed.batches.triplet_loss
    killed.batches.triplet_loss = lambda *args: (next(steps), loss(*args))[1]
    with pytest.raises(StopIteration):
        killed.run(tmp_path / "toy.safetensors", "CC0-1.0")
    assert torch.load(tmp_path / "triplet.pt")["done"] == 5
    Trainer(TOY, BRIEF, *data, tmp_path).run(tmp_path / "toy.safetensors", "CC0-1.0")
    assert Weights.open(tmp_path / "toy.safetensors").checksum() == trained.checksum()


def test_another_runs_checkpoint_is_refused(trained, data, tmp_path):
    shutil.copy(trained.path.with_name("flow.pt"), tmp_path)
    with pytest.raises(GlassError, match="run of 3 steps"):
        Trainer(TOY, BRIEF.model_copy(update={"flow_steps": 9}), *data, tmp_path).train_flow()


@pytest.mark.parametrize("glass", [(255, 255, 255), (1, 1, 1), (255, 0, 0)])
def test_masks_as_labelling_tools_save_them(tmp_path, glass):
    mask = np.array([[(0, 0, 0), glass]], np.uint8)
    write_picture(tmp_path / "image" / "a.jpg", mask)
    write_picture(tmp_path / "mask" / "a.png", mask)
    assert find_photos(tmp_path)[0].read()[1].tolist() == [[0, 255]]
