import shutil
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from conftest import SMALL, TOY
from glassnet import Detector, GlassError
from glassnet.networks.build import build_network
from glassnet.networks.stored import load_network
from glassnet.pictures import resize
from glassnet.training import loop, stages
from glassnet.training.clips import Clip, as_batch, read_clips
from glassnet.training.drafts import considered, draft_labels, least_sure
from glassnet.training.evaluation import Evaluation
from glassnet.training.features import FrozenFeatures, blocks_in_int8
from glassnet.training.learner import Learner
from glassnet.training.muon import Muon
from glassnet.training.photos import find_photos
from glassnet.training.recipe import Recipe
from glassnet.training.rounding import rounded_products
from glassnet.training.scenes.store import find_shots
from glassnet.training.stages import Corpus, Trainer
from glassnet.training.supply import Batch, FreshBatches, Mix
from glassnet.training.teacher import Teacher
from glassnet.training.views import photo_views, render_views
from glassnet.weights import Weights
from plain_shots import write_shots

BRIEF = Recipe(flow_steps=3, coarse_steps=30, triplet_steps=25, photo_views=1, batch=2)


def trainer(data, work, **changes):
    return Trainer(Learner(TOY, 0, work), BRIEF.model_copy(update=changes), data)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("renders") / "scene"
    write_shots(folder)
    return Corpus(find_photos(folder / "0"), find_shots(folder))


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    work = tmp_path_factory.mktemp("work")
    trainer(data, work).run(work / "toy.safetensors", "CC0-1.0")
    return Weights.open(work / "toy.safetensors")


def test_training_learns_and_its_file_runs(trained, data):
    assert trained.card.licence == "CC0-1.0"
    assert trained.card.training["rendered_frames"] == 5
    evaluation = Evaluation(Detector(trained.path, "torch"))
    evaluation.add_shots(data.shots)
    scores = evaluation.means.summary()
    assert scores["iou"] > 0.7  # marking everything scores 0.5
    assert scores["flow_pairs"] == 2


def test_a_killed_run_resumes_to_the_same_weights(trained, data, tmp_path, monkeypatch):
    loss, steps = stages.triplet_loss, iter(range(5))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
        patch.setattr(stages, "triplet_loss", lambda *args: (next(steps), loss(*args))[1])
        trainer(data, tmp_path).run(tmp_path / "toy.safetensors", "CC0-1.0")
    assert torch.load(tmp_path / "triplet.pt")["done"] == 5
    trainer(data, tmp_path).run(tmp_path / "toy.safetensors", "CC0-1.0")
    assert Weights.open(tmp_path / "toy.safetensors").checksum() == trained.checksum()


def test_another_runs_checkpoint_is_refused(trained, data, tmp_path):
    shutil.copy(trained.path.with_name("flow.pt"), tmp_path)
    with pytest.raises(GlassError, match="run of 3 steps"):
        trainer(data, tmp_path, flow_steps=9).run(tmp_path / "out", "")


def test_a_run_starts_from_the_tensors_that_fit(trained, data, tmp_path):
    learner = Learner(TOY.model_copy(update={"fusion_channels": 16}), 0, tmp_path, trained)
    head = learner.network.coarse_decoder.head.weight.detach()
    np.testing.assert_array_equal(head, trained.tensors["coarse_decoder.head.weight"])


def test_a_tuned_encoder_carries_over_to_another_configuration(tmp_path):
    start = Weights.open("mvgd-nano")
    config = start.card.config.model_copy(update={"uses_flow": False})
    ours = Learner(config, 0, tmp_path, start).network.encoder.state_dict()
    torch.testing.assert_close(ours, load_network(start).encoder.state_dict())


def test_the_head_stage_leaves_the_encoder_as_it_was_and_in_the_file(trained, data, tmp_path):
    learner = Learner(TOY, 0, tmp_path, trained)
    Trainer(learner, BRIEF.model_copy(update={"head_steps": 3}), data).train_head()
    learner.save(tmp_path / "out", "", {})
    saved = Weights.open(tmp_path / "out").tensors
    moved = [name for name, old in trained.tensors.items() if not np.array_equal(saved[name], old)]
    assert {name.split(".")[0] for name in moved} == {"coarse_decoder"}


def test_a_share_of_the_start_is_blended_back(trained, data, tmp_path):
    start, changes = trained.tensors["coarse_decoder.head.weight"], []
    for percent in (0, 30):
        learner = Learner(TOY, 0, tmp_path, trained)
        recipe = BRIEF.model_copy(update={"coarse_steps": 3, "kept_percent": percent})
        Trainer(learner, recipe, data).train_coarse()
        changes.append(learner.network.coarse_decoder.head.weight.detach().numpy() - start)
    assert changes[0].any()
    np.testing.assert_allclose(changes[1], 0.7 * changes[0], atol=1e-6)


def test_a_teacher_fills_ignored_pixels_and_only_softens_known_ones(trained, data):
    image, labels = data.photos[0].read()
    labels[:48] = 128
    both = torch.from_numpy(labels).repeat(2, 1, 1, 1)
    lesson = Teacher(trained).lesson(Batch(as_batch([image] * 2), None, both, [1, 1]), (64, 48), 1)
    assert lesson.images.shape == (2, 3, 48, 64)
    taught, rendered = lesson.labels[:, 0].numpy()
    assert (rendered == labels[1::2, 1::2]).all()
    assert not (taught == 128).any()
    assert (taught[24:] > 128).mean() == 0.5
    assert ((taught[:24] > 128) == (taught[24:] > 128)).mean() > 0.7


def test_loaders_make_whole_clips_that_are_new_each_time(data):
    photos, triplets = list(photo_views(data.photos, 2)), list(render_views(data.shots, 3, 1))
    supply = FreshBatches(Mix(photos, [], triplets, 2, 0.5), (64, 48), 1)
    first, second = (supply(np.random.default_rng(0)) for _ in range(2))
    assert first.lengths == [1, 3]
    assert (first.images.shape, first.labels.shape) == ((4, 3, 48, 64), (4, 1, 48, 64))
    assert not torch.equal(first.images[1:], second.images[1:])


@pytest.mark.parametrize("bundled", [False, True], ids=["adapters", "whole"])
def test_a_tuned_encoder_is_stored_and_only_its_own_stage_moves_it(bundled, data, tmp_path):
    brief = {"size": (112, 84), "taps": (0,), "adapter_rank": 0 if bundled else 8}
    changes = {"encoder": SMALL.encoder.model_copy(update=brief), "bundles_encoder": bundled}
    learner = Learner(SMALL.model_copy(update={"size": (128, 96), **changes}), 0, tmp_path)
    recipe = Recipe(coarse_steps=2, encoder_steps=8, batch=2, loaders=1)
    image, run = torch.rand(1, 3, 96, 128), Trainer(learner, recipe, data)
    features = [learner.network.encoder.frozen_features(image)]
    for stage in (run.train_coarse, run.train_encoder):
        stage()
        features.append(learner.network.encoder.frozen_features(image))
    assert torch.equal(features[0], features[1])
    assert not torch.equal(features[1], features[2])
    learner.save(tmp_path / "tuned", "", {})
    loaded = load_network(Weights.open(tmp_path / "tuned")).encoder.frozen_features(image)
    rounding = 0.1 * features[2].std() if bundled else 0.05 * (features[2] - features[1]).std()
    assert (loaded - features[2]).std() < rounding


def test_only_the_last_blocks_are_tuned_and_their_start_is_blended_back(data, tmp_path):
    brief = SMALL.encoder.model_copy(update={"size": (112, 84), "taps": (1,), "adapter_rank": 0})
    config = SMALL.model_copy(update={"size": (128, 96), "encoder": brief, "bundles_encoder": True})
    moves = []
    for percent in (0, 50):  # the second run resumes at the first one's end
        learner = Learner(config, 0, tmp_path)
        matrices = [block.mlp.fc1.weight for block in learner.network.encoder.frozen.blocks]
        start = torch.stack(matrices)
        recipe = Recipe(encoder_steps=2, encoder_blocks=1, kept_percent=percent, batch=2, loaders=1)
        Trainer(learner, recipe, data).train_encoder()
        moves.append(torch.stack(matrices) - start)
    assert [bool(move.any()) for move in moves[0]] == [False, True]
    torch.testing.assert_close(moves[1], moves[0] / 2, atol=1e-7, rtol=0.01)


def test_only_the_last_blocks_adapters_are_tuned_and_all_are_stored(data, tmp_path):
    brief = SMALL.encoder.model_copy(update={"size": (112, 84), "taps": (1,)})
    learner = Learner(SMALL.model_copy(update={"size": (128, 96), "encoder": brief}), 0, tmp_path)
    recipe = Recipe(encoder_steps=2, encoder_blocks=1, batch=2, loaders=1)
    Trainer(learner, recipe, data).train_encoder()
    learner.save(tmp_path / "tuned", "", {})
    stored = Weights.open(tmp_path / "tuned").tensors
    assert [stored[f"encoder.frozen.blocks.{i}.mlp.fc1.up"].any() for i in (0, 1)] == [False, True]


def test_rounded_products_err_as_the_cpu_engine_does_and_pass_gradients(frames):
    encoder = SMALL.encoder.model_copy(update={"size": (112, 84), "taps": (0,)})
    network = build_network(SMALL.model_copy(update={"size": (128, 96), "encoder": encoder}), True)
    image = resize(frames[0], (128, 96))
    with rounded_products(network):
        imitated = network.encoder.frozen_features(as_batch([image]))
    exact = network.encoder.frozen_features(as_batch([image]))
    real = FrozenFeatures(network)(image).movedim(3, 1)
    assert (imitated - real).std() < 0.5 * (exact - real).std()
    imitated.square().sum().backward()
    assert network.encoder.frozen.blocks[0].attn.qkv.up.grad.any()


def test_blocks_in_int8_give_the_cpu_engines_features_until_the_block_ends(frames):
    encoder = SMALL.encoder.model_copy(update={"size": (112, 84), "taps": (0,)})
    network = build_network(SMALL.model_copy(update={"size": (128, 96), "encoder": encoder}), True)
    images = [resize(frame, (128, 96)) for frame in (frames[0], frames[1] // 4)]
    features = partial(network.encoder.frozen_features, as_batch(images))
    exact = features()
    with blocks_in_int8(network, None):
        rounded = features()
    real = torch.cat(list(map(FrozenFeatures(network), images))).movedim(3, 1)
    assert (rounded - real).std() < 0.2 * (exact - real).std()
    assert torch.equal(features(), exact)


def test_a_cached_view_comes_back_and_mirrors_whole(tmp_path):
    image, labels = np.full((16, 32, 3), (200, 90, 10), np.uint8), np.eye(16, 32, dtype=np.uint8)
    frozen = torch.randn(2, 2, 4, 5) * torch.logspace(-2, 2, 5)
    Clip.save(tmp_path / "a", [image, image // 2], frozen, [255 * labels, 128 * labels])
    batch = read_clips([Clip.open(tmp_path / "a")], [True])
    images, features, read = (part.flip(3).movedim(1, 3) for part in batch)
    np.testing.assert_allclose(255 * images[:, 8, 8], [(200, 90, 10), (100, 45, 5)], atol=3)
    np.testing.assert_array_equal(read[..., 0], [255 * labels, 128 * labels])
    assert ((features - frozen).abs() < 0.02 * torch.logspace(-2, 2, 5)).all()


def test_drafts_keep_only_what_is_sure():
    class Redness:
        def reset(self):
            pass

        def __call__(self, photo):
            return SimpleNamespace(confidence=photo[..., 0] / 255)

    photo = np.array([[250, 5, 120, 5, 5]], np.uint8)[..., None].repeat(3, 2)
    assert draft_labels(considered(Redness(), photo)).tolist() == [[255, 0, 128, 0, 0]]


def test_the_least_sure_frames_are_not_neighbours():
    doubts = dict.fromkeys(range(100), 0.0) | {40: 0.9, 41: 0.8, 90: 0.3}
    assert least_sure(doubts, 2) == {40, 90}


def test_muon_moves_weak_and_strong_directions_alike():
    weight = torch.nn.Parameter(torch.zeros(25, 25))
    weight.grad = torch.diag(torch.linspace(1, 50, 25))
    Muon([{"params": [weight], "lr": 1.0}]).step()
    np.testing.assert_allclose(weight.detach().diagonal(), -1, atol=0.35)
