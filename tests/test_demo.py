import json
import subprocess
import sys

import cv2

from conftest import ROOT
from glassnet.pictures import read_picture


def test_the_demo_maps_the_wall_and_leaves_the_door_open(drive, tmp_path):
    subprocess.run([sys.executable, "-m", "demo", tmp_path], cwd=ROOT, check=True)
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["glass_near_door_lethal_within_15_cm"] > 0.8
    assert scores["lethal_cells_beyond_30_cm"] < 0.1
    assert scores["door_clear_width_m"] > 0.7
    video = cv2.VideoCapture(str(tmp_path / "overlay.mp4"))
    assert video.get(cv2.CAP_PROP_FRAME_COUNT) == len(drive.views)
    assert (read_picture(tmp_path / "map.png") == (210, 30, 30)).all(axis=2).sum() > 500
