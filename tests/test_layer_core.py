import subprocess

from conftest import ROOT


def test_the_costmap_layers_core(tmp_path):
    layer = ROOT / "ros2_ws" / "src" / "glass_costmap_layer"
    sources = layer / "test" / "glass_cells_test.cpp", layer / "src" / "glass_cells.cpp"
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-fsanitize=undefined"]
    subprocess.run(["c++", *flags, *sources, "-o", tmp_path / "test"], check=True)
    done = subprocess.run([tmp_path / "test"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
