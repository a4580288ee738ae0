"""The shipped weights on every back end, as far as this machine can run it."""

import os
import subprocess
import sys
from unittest import mock

import numpy as np
import onnx
import pytest
import torch

from glassnet import Detector, GlassError
from glassnet.networks.step import make_step
from glassnet.networks.stored import load_network
from glassnet.runtime import backends, export, graphs, tensorrt_engine
from glassnet.runtime.cache import prepared
from glassnet.runtime.engine import Outputs, probe
from glassnet.runtime.onnx_engine import OnnxEngine
from glassnet.runtime.torch_engine import TorchEngine
from glassnet.weights import Weights

HAS_GPU = backends.has_nvidia_gpu()
SLOW = pytest.mark.skipif(not os.environ.get("SLOW_TESTS"), reason="set SLOW_TESTS=1")
# Each of these exports takes about a minute.
cagnet_on_request = pytest.mark.parametrize(
    "weights", ["mvgd-small", pytest.param("cagnet-small", marks=SLOW)], indirect=True
)


@pytest.fixture(scope="module", params=["mvgd-small", "cagnet-small"])
def weights(request):
    return Weights.open(request.param)


@pytest.fixture(scope="module")
def shipped(weights):
    return load_network(weights)


@pytest.fixture(scope="module")
def reference(shipped):
    step = make_step(shipped)
    return probe(TorchEngine(step, step.example_inputs()), shipped.config.size)


@cagnet_on_request
def test_the_exported_graph_equals_torch(shipped, reference, tmp_path, monkeypatch):
    monkeypatch.setattr(graphs, "QUANTISED", [])
    export.cpu_graph(shipped, tmp_path / "fp32.onnx")
    got = probe(OnnxEngine(tmp_path / "fp32.onnx", 0), shipped.config.size)
    np.testing.assert_allclose(got, reference, atol=2e-3)


@pytest.mark.parametrize("name", ["onnxruntime", "tensorrt", "torch_tensorrt"])
def test_masks_agree_with_torch(name, weights, frames):
    if name != "onnxruntime":
        if not HAS_GPU:
            pytest.skip("needs an NVIDIA GPU")
        pytest.importorskip(name)
    ours, exact = Detector(weights.path, name), Detector(weights.path, "torch")
    for frame in frames:
        got, expected = ours(frame), exact(frame)
        assert 0.1 < (expected.mask > 0).mean() < 0.9
        assert (got.mask != expected.mask).mean() < 0.01
        assert np.abs(got.confidence - expected.confidence).mean() < 0.01


@cagnet_on_request
def test_the_fp16_graph_is_close_and_keeps_fragile_steps_in_fp32(weights, reference):
    path = prepared(weights, "gpu.onnx")
    error = np.abs(probe(OnnxEngine(path, 0), weights.card.config.size) - reference)
    assert error.mean() < backends.PROBE_TOLERANCE / 4
    graph = onnx.shape_inference.infer_shapes(onnx.load(path)).graph
    types = {value.name: value.type.tensor_type.elem_type for value in graph.value_info}

    def made_by(*operators):
        return {types[node.output[0]] for node in graph.node if node.op_type in operators}

    assert made_by("Conv") == {onnx.TensorProto.FLOAT16}
    fragile = ("Softmax", "LayerNormalization", "InstanceNormalization", "GridSample")
    assert made_by(*fragile) == {onnx.TensorProto.FLOAT}


@cagnet_on_request
def test_tensorrt_builds_an_engine_and_caches_it(weights, tmp_path):
    trt = pytest.importorskip("tensorrt_rtx")
    graph = tmp_path / "gpu.onnx"
    graph.symlink_to(prepared(weights, "gpu.onnx"))
    plan = tensorrt_engine.cached_plan(trt, graph, "one GPU")
    assert len(plan) > 40e6  # the encoder's 22 M weights, at two bytes each
    model = onnx.load(graph).graph
    assert all(value.name.encode() in plan for value in (*model.input, *model.output))
    (stored,) = tmp_path.glob("*.plan")
    with mock.patch.object(tensorrt_engine, "build_plan", return_value=b"rebuilt"):
        assert tensorrt_engine.cached_plan(trt, graph, "one GPU") == plan
        assert tensorrt_engine.cached_plan(trt, graph, "another GPU") == b"rebuilt"
        stored.write_bytes(stored.read_bytes()[:-1])
        assert tensorrt_engine.cached_plan(trt, graph, "one GPU") == b"rebuilt"


@cagnet_on_request
def test_torch_tensorrt_converts_every_operator(shipped):
    step = make_step(shipped, half=True)
    program = torch.export.export(step, step.example_inputs())
    # It asks for a GPU on import, though its converters need none to be counted.
    with mock.patch.multiple(
        torch.cuda, get_device_capability=lambda *_: (8, 6), current_device=lambda: 0
    ):
        pytest.importorskip("torch_tensorrt")
        from torch_tensorrt.dynamo import CompilationSettings, lowering, partitioning

        settings = CompilationSettings()
        program = lowering.pre_export_lowering(program, settings)
        graph = program.run_decompositions(lowering.get_decompositions()).module()
        graph = lowering.post_lowering(graph, settings)
        supported, total = partitioning.get_graph_converter_support(graph, set())
    assert supported == total > 500


def test_an_engine_that_is_wrong_is_refused(weights, reference):
    right, wrong = (
        (lambda *_, shift=shift: Outputs(reference + shift, None, None)) for shift in (0, 1)
    )
    assert backends._checked(right, weights) is right
    with pytest.raises(GlassError, match="differ from the reference"):
        backends._checked(wrong, weights)


@pytest.mark.skipif(HAS_GPU, reason="needs a machine with no GPU")
def test_auto_reports_an_unusable_gpu_and_a_named_back_end_never_falls_back(monkeypatch):
    monkeypatch.setattr(backends, "has_nvidia_gpu", lambda: True)
    detector = Detector()
    assert detector.backend == "onnxruntime"
    assert [cause.split()[1] for cause in detector.fallbacks] == ["tensorrt", "torch"]
    with pytest.raises(GlassError, match="the tensorrt back end failed"):
        Detector(backend="tensorrt")


def test_the_cpu_engine_imports_neither_torch_nor_ros():
    code = "import sys, glassnet; glassnet.Detector(backend='onnxruntime'); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "onnxruntime" in modules
    assert not modules & {"torch", "timm", "rclpy"}


def test_nano_prepares_with_no_model_hub_and_agrees_with_torch(frames, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("GLASS_DETECTOR_ENCODERS", str(tmp_path / "nowhere"))
    ours, exact = (Detector("mvgd-nano", backend) for backend in ("onnxruntime", "torch"))
    for frame in frames:
        got, expected = ours(frame).mask, exact(frame).mask
        assert 0.1 < (expected > 0).mean() < 0.9
        assert (got != expected).mean() < 0.02
