"""Runs a Piper model in two halves, so that a sentence starts to sound long before all of it is made.

The first half plans the whole sentence, which keeps its melody. The second, most of the work, turns the
plan into sound and looks only a few frames to each side, so it can be run on one stretch after another.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from embody_mqtt.errors import EngineError
from embody_mqtt.node.voice.tts.engine import Samples

# A frame is 256 samples, about 12 ms. Each stretch is made while the one before it sounds.
_FIRST_FRAMES = 24
_MOST_FRAMES = 192
_MARGIN_FRAMES = 14

Tensors = dict[str, Any]


def _session(model: onnx.ModelProto, nodes: list[Any], inputs: list[Any], outputs: list[str]) -> Any:
    used = {name for node in nodes for name in node.input}
    weights = [each for each in model.graph.initializer if each.name in used]
    results = [onnx.ValueInfoProto(name=name) for name in outputs]
    graph = onnx.helper.make_graph(nodes, "half", inputs, results, weights)
    half = onnx.helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
    options = onnxruntime.SessionOptions()
    # Threads that spin would take the cores from the other half, and from the sound card's callback.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(half.SerializeToString(), options, ["CPUExecutionProvider"])


class HalvedModel:
    def __init__(self, path: Path) -> None:
        model = onnx.load(path)
        nodes = list(model.graph.node)
        cut = next((at for at, node in enumerate(nodes) if "dec.conv_pre.weight" in node.input), None)
        if cut is None:
            raise EngineError(f"{path.name} is not a Piper voice")
        early, late = nodes[:cut], nodes[cut:]
        self._frames: str = late[0].input[0]
        self._lengths: str = next(node.output[0] for node in early if node.op_type == "Ceil")
        made = {name for node in early for name in node.output}
        self._handed_on = sorted(made.intersection(name for node in late for name in node.input))
        self._planner = _session(model, early, list(model.graph.input), [*self._handed_on, self._lengths])
        handed = [
            onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in self._handed_on
        ]
        self._decoder = _session(model, late, handed, [model.graph.output[0].name])

    def plan(self, inputs: Tensors) -> tuple[Tensors, Samples]:
        """The plan, and how many frames each phoneme id lasts."""
        *plan, lengths = self._planner.run(
            None, {each.name: inputs[each.name] for each in self._planner.get_inputs()}
        )
        return dict(zip(self._handed_on, plan, strict=True)), np.ravel(lengths)

    def sound(self, plan: Tensors, first_frames: int = _FIRST_FRAMES) -> Iterator[Samples]:
        frames = plan[self._frames]
        start, count = 0, first_frames
        while start < frames.shape[-1]:
            lead = min(start, _MARGIN_FRAMES)
            stretch = frames[..., start - lead : start + count + _MARGIN_FRAMES]
            samples = self._decoder.run(None, {**plan, self._frames: stretch})[0].ravel()
            hop = len(samples) // stretch.shape[-1]
            yield samples[lead * hop : (lead + count) * hop]
            start, count = start + count, min(count * 3 // 2, _MOST_FRAMES)
