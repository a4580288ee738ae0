import json
from unittest import mock

import numpy as np
import torch

from conftest import ROOT
from glassnet.architectures import MVGD_NANO
from glassnet.networks import encoders
from glassnet.networks.mvgd import MVGDNet
from glassnet.networks.stored import load_network, stored_tensors
from glassnet.weights import Card, Weights


def test_weights_of_release_0_1_0_still_fit_their_network(tmp_path):
    stored = json.loads((ROOT / "tests" / "weights" / "release-0.1.0.json").read_text())
    tensors = {name: np.ones(shape, np.float32) for name, shape in stored["shapes"].items()}
    Weights(tmp_path / "old", Card(**stored["card"]), tensors).save()
    state = load_network(Weights.open(tmp_path / "old")).state_dict()
    assert all((state[name] == 1).all() for name in tensors)


def test_a_bundled_encoder_needs_no_hub_and_is_close_to_the_original(tmp_path, monkeypatch):
    network, image = MVGDNet(MVGD_NANO, pretrained=True).eval(), torch.rand(1, 3, 160, 224)
    Weights(tmp_path / "nano", Card(config=MVGD_NANO, licence=""), stored_tensors(network)).save()
    monkeypatch.setenv(encoders.ENCODER_FOLDER_VARIABLE, str(tmp_path / "nowhere"))
    loaded = load_network(Weights.open(tmp_path / "nano"))
    exact, rounded = (one.encoder.frozen_features(image) for one in (network, loaded))
    assert (exact - rounded).std() < 0.15 * exact.std()
    assert (tmp_path / "nano").stat().st_size < 23e6


def test_a_downloaded_encoder_loads_without_the_hub():
    first = load_network(weights := Weights.open("mvgd-small"))
    with mock.patch("timm.models._hub.hf_hub_download", side_effect=OSError("offline")):
        again = load_network(weights)
    torch.testing.assert_close(again.encoder.state_dict(), first.encoder.state_dict())
