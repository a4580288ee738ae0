"""Shots of a textured wall, two metres away, whose left half is glass. They need no Blender."""

import numpy as np

from glassnet.training.scenes import buildings
from glassnet.training.scenes.layers import Layers
from glassnet.training.scenes.palette import Assets
from glassnet.training.scenes.store import save_scene


def flat_layers(seed):
    behind = np.random.default_rng(seed).random((12, 16, 3)).repeat(8, 0).repeat(8, 1)
    ones = np.ones((96, 128))
    glass = ones * (np.arange(128) < 64)
    colours = (x.astype(np.float16) for x in (behind, np.dstack([8 * glass] * 3), glass))
    return Layers(*colours, glass.astype(np.uint8), *(np.float16(k) * ones for k in (1, 2)))


def write_shots(folder):
    scene = buildings.build(0, Assets())
    save_scene(folder, scene, [flat_layers(index) for index in range(5)], 0)
    return scene
