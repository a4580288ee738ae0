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
        self._blank = np.zeros(self._session.get_inputs()[1].shape, np.float32)

    def __call__(self, image: Image, history: tuple[Any, Any] | None) -> Outputs:
        has_history = np.array([history is not None], np.float32)
        values = image[None].astype(np.float32), *(history or (self._blank,) * 2), has_history
        return Outputs(*self._session.run(None, dict(zip(INPUTS, values, strict=True))))
