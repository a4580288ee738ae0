"""The bundled drive: how to map it, and how good a map of it is."""

from pathlib import Path

import numpy as np

from demo.robot import node_command
from glass_detector.mapping.plane import Floats
from glass_detector.simulation import scoring
from glassnet.training.scenes.store import Shot

DRIVE = Path(__file__).parent / "drive"
NEAR_DOOR_M = 2.0  # the stretch of wall, either way, that the drive sees


def mapper_command(shot: Shot, namespace: str) -> list[str]:
    mount = [0.0, 0.0, shot.views[0].z, 0.0, shot.views[0].pitch, 0.0]
    return node_command("mapper_node", namespace, pose_source="odometry", camera_mount=mount)


def map_scores(shot: Shot, lethal: Floats, resolution_m: float) -> dict[str, float]:
    truth = scoring.along([pane for pane in shot.panes if pane.bottom < 0.1])
    door = shot.doorways[0]
    near = np.linalg.norm(truth - np.mean([door.start, door.end], axis=0), axis=1) < NEAR_DOOR_M
    return {
        "glass_near_door_lethal_within_15_cm": round(scoring.found(lethal, truth[near]).mean(), 3),
        "lethal_cells_beyond_30_cm": round(
            scoring.stray(lethal, truth).sum() / max(1, len(lethal)), 3
        ),
        "door_clear_width_m": round(scoring.clear_width_m(lethal, door, resolution_m), 2),
    }
