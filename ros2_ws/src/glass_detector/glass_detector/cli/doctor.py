"""Check the install, and with --live the robot, and name the cure for what is wrong."""

import importlib
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from importlib import metadata

import cv2
import numpy as np

from glass_detector.cli.options import add_options, open_detector
from glass_detector.settings import ModelSettings
from glassnet import GlassError
from glassnet.runtime.backends import has_nvidia_gpu
from glassnet.runtime.cache import cache_folder
from glassnet.weights import Weights

TORCH_CURE = "install a CUDA build of torch for this GPU; on a Jetson, NVIDIA's (docs/install.md)"
TENSORRT_CURE = "pip install tensorrt; on a Jetson, make the venv with --system-site-packages"


def configure(parser: ArgumentParser) -> None:
    add_options(parser, ModelSettings)
    add = parser.add_argument
    add("--live", action="store_true", help="also check the camera, its calibration and its tf")
    add("--image", help="the camera's topic, if there are several")
    add("--namespace", default="", help="the robot's namespace")


def _needs(module: str, cure: str) -> str:
    try:
        return str(getattr(importlib.import_module(module), "__version__", ""))
    except (ImportError, OSError) as error:
        raise GlassError(f"cannot import {module} ({error}): {cure}") from error


def _python() -> str:
    versions = (
        f"NumPy {np.__version__}, OpenCV {cv2.__version__}, torch {metadata.version('torch')}"
    )
    return f"{sys.version.split()[0]} at {sys.executable}, {versions}"


def _ros() -> str:
    _needs("rclpy", "source ROS, and make the venv from its Python with --system-site-packages")
    _needs("tf2_ros", "install tf2_ros_py, or set pose_source 'odometry'")
    return os.environ.get("ROS_DISTRO", "found")


def _cuda() -> str:
    import torch

    try:
        torch.ones(2, device="cuda").sum().item()  # a build may list a GPU that it cannot use
    except (RuntimeError, AssertionError) as error:
        raise GlassError(f"{str(error).splitlines()[0]}: {TORCH_CURE}") from error
    return torch.cuda.get_device_name()


def _cache(model: str) -> str:
    folder = cache_folder(Weights.open(model))
    if not any(folder.glob("[!.]*")):
        raise GlassError(f"{model} is not prepared: run `glass-detector prepare` with a network")
    return str(folder)


def _backend(args: Namespace) -> str:
    detector = open_detector(args)
    detector(np.zeros((48, 64, 3), np.uint8))
    if detector.fallbacks:
        raise GlassError(f"only {detector.backend} works: {'; '.join(detector.fallbacks)}")
    return detector.backend


def report(name: str, check: Callable[[], object]) -> bool:
    try:
        print(f"ok    {name}: {check()}", flush=True)
    except (GlassError, OSError) as error:
        print(f"FAIL  {name}: {error}", flush=True)
        return False
    return True


def run(args: Namespace) -> None:
    results = [report("Python", _python), report("ROS", _ros)]
    if has_nvidia_gpu():
        results.append(report("CUDA", _cuda))
        results.append(report("TensorRT", partial(_needs, "tensorrt", TENSORRT_CURE)))
    else:
        report("CUDA and TensorRT", lambda: "the driver finds no NVIDIA GPU, so the CPU is used")
    results.append(
        report("weights", lambda: Weights.open(args.model).path)
        and report("cache", partial(_cache, args.model))
        and report("back end", partial(_backend, args))
    )
    if args.live:
        from glass_detector.ros.checkup import live_checks

        with live_checks(args.namespace, args.image) as checks:
            results.append(all(report(*check) for check in checks.items()))
    if not all(results):
        sys.exit(1)
