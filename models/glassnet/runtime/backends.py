"""Opens a back end by name. Each imports its libraries only when it is chosen."""

import ctypes
import logging
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

from glassnet.errors import GlassError
from glassnet.runtime.cache import prepared
from glassnet.runtime.engine import Engine, probe
from glassnet.weights import Weights

CPU_ENGINE = "onnxruntime"
PROBE_TOLERANCE = 0.1  # mean difference in logits


def has_nvidia_gpu() -> bool:
    """Ask the driver itself, as importing torch to ask costs 500 MB."""
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def _onnxruntime(weights: Weights, threads: int) -> Engine:
    from glassnet.runtime.onnx_engine import OnnxEngine

    return OnnxEngine(prepared(weights, "cpu.onnx"), threads)


def _torch(weights: Weights, threads: int) -> Engine:
    import torch

    from glassnet.networks.step import make_step
    from glassnet.networks.stored import load_network
    from glassnet.runtime.torch_engine import TorchEngine

    if threads:
        torch.set_num_threads(threads)
    on_gpu = has_nvidia_gpu()
    step = make_step(load_network(weights)).to("cuda" if on_gpu else "cpu")
    engine = TorchEngine(step, step.example_inputs())
    return _checked(engine, weights) if on_gpu else engine


def _tensorrt(weights: Weights, threads: int) -> Engine:
    import tensorrt

    from glassnet.runtime.tensorrt_engine import TensorRTStep
    from glassnet.runtime.torch_engine import TorchEngine

    step = TensorRTStep(tensorrt, prepared(weights, "gpu.onnx"))
    return _checked(TorchEngine(step, step.inputs), weights)


def _torch_tensorrt(weights: Weights, threads: int) -> Engine:
    import torch
    import torch_tensorrt

    from glassnet.networks.step import make_step
    from glassnet.networks.stored import load_network
    from glassnet.runtime.cache import cache_folder
    from glassnet.runtime.torch_engine import TorchEngine

    step = make_step(load_network(weights), half=True).cuda()
    inputs = step.example_inputs()
    compiled = torch_tensorrt.dynamo.compile(
        torch.export.export(step, inputs),
        arg_inputs=inputs,
        require_full_compilation=True,
        immutable_weights=False,  # its engine cache holds only engines that can be refitted
        cache_built_engines=True,
        reuse_cached_engines=True,
        engine_cache_dir=str(cache_folder(weights) / "torch_tensorrt"),
    )
    return _checked(TorchEngine(compiled, inputs), weights)


def error_against_fp32(engine: Engine, weights: Weights) -> float:
    """The mean difference in logits from torch on the CPU, on a fixed input."""
    expected = np.load(prepared(weights, "reference.npy"))
    return float(np.abs(probe(engine, weights.card.config.size) - expected).mean())


def _checked(engine: Engine, weights: Weights) -> Engine:
    error = error_against_fp32(engine, weights)
    if not error <= PROBE_TOLERANCE:
        raise GlassError(f"its logits differ from the reference's by {error:.2f} on average")
    return engine


BACKENDS: dict[str, Callable[[Weights, int], Engine]] = {
    "tensorrt": _tensorrt,
    "torch_tensorrt": _torch_tensorrt,
    "torch": _torch,
    CPU_ENGINE: _onnxruntime,
}


def present_backends() -> list[str]:
    usable = (name for name in BACKENDS if has_nvidia_gpu() or "tensorrt" not in name)
    return [name for name in usable if find_spec(name)]


def open_backend(name: str, weights: Weights, threads: int) -> tuple[str, Engine, list[str]]:
    """The name of the back end in use, its engine, and why `auto` passed over faster ones."""
    if name == "auto":
        choices = ["tensorrt", "torch", CPU_ENGINE] if has_nvidia_gpu() else [CPU_ENGINE]
    elif name not in BACKENDS:
        raise GlassError(f"no back end is called '{name}': choose auto, {', '.join(BACKENDS)}")
    elif "tensorrt" in name and not has_nvidia_gpu():
        raise GlassError(f"the {name} back end needs an NVIDIA GPU, and the driver finds none")
    else:
        choices = [name]
    failures: list[str] = []
    for choice in choices:
        try:
            engine = BACKENDS[choice](weights, threads)
        except Exception as error:  # drivers and runtimes raise every kind
            cause = str(error).strip().partition("\n")[0]
            failures.append(f"the {choice} back end failed: {cause}")
        else:
            for failure in failures:
                logging.getLogger("glassnet").error(failure)
            return choice, engine, failures
    raise GlassError("; ".join(failures))
