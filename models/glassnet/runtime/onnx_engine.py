"""The CPU engine: ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from glassnet.pictures import Image
from glassnet.runtime.engine import INPUTS, Outputs


class OnnxEngine:
    def __init__(self, graph: Path, threads: int) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Idle threads would otherwise spin between frames, on a robot that needs its cores.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._blanks = [np.zeros(one.shape, np.float32) for one in self._session.get_inputs()[1:]]

    def __call__(self, image: Image, history: tuple[Any, Any] | None) -> Outputs:
        past = (*history, np.ones(1, np.float32)) if history and self._blanks else self._blanks
        values = image[None].astype(np.float32), *past
        return Outputs(*self._session.run(None, dict(zip(INPUTS, values, strict=False))))
