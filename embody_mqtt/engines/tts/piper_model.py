"""Runs a Piper model in stages, so that a sentence starts to sound long before all of it is made.

The first stage plans the whole sentence, which keeps its melody. The flow and the decoder, most of the work,
look only a few frames to each side, so they can be run on one stretch after another.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from embody_mqtt.audio.samples import Samples
from embody_mqtt.errors import EngineError

# A frame is 256 samples, about 12 ms. Each stretch is made while the one before it sounds.
_FIRST_FRAMES = 24
_MOST_FRAMES = 192
# How far each stage looks to either side.
_FLOW_REACH = 32
_DECODER_REACH = 14

Tensors = dict[str, Any]


class _Stage:
    """The model's nodes from `start` to `end`. It hands on whatever a later node reads."""

    def __init__(self, model: onnx.ModelProto, start: int, end: int, *also: str) -> None:
        nodes, later = model.graph.node[start:end], model.graph.node[end:]
        used = {name for node in nodes for name in node.input}
        made = {name for node in nodes for name in node.output}
        earlier = {name for node in model.graph.node[:start] for name in node.output}
        self._outputs = sorted(made.intersection([*also, *(name for node in later for name in node.input)]))
        inputs = [each for each in model.graph.input if each.name in used]
        inputs += [
            onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in used & earlier
        ]
        self._inputs = [each.name for each in inputs]
        weights = [each for each in model.graph.initializer if each.name in used]
        results = [onnx.ValueInfoProto(name=name) for name in self._outputs]
        graph = onnx.helper.make_graph(nodes, "stage", inputs, results, weights)
        part = onnx.helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
        options = onnxruntime.SessionOptions()
        # Threads that spin would take the cores from the other stages, and from the sound card's callback.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            part.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def run(self, tensors: Tensors) -> Tensors:
        results = self._session.run(None, {name: tensors[name] for name in self._inputs})
        return tensors | dict(zip(self._outputs, results, strict=True))


def _frames(tensors: Tensors) -> int:
    return int(max(each.shape[-1] for each in tensors.values()))


def _stretch(tensors: Tensors, start: int, end: int, reach: int) -> tuple[Tensors, int]:
    """Those frames with `reach` more on either side, and where `start` is among them."""
    lead, frames = min(start, reach), _frames(tensors)
    cut = slice(start - lead, end + reach)
    return {
        name: each[..., cut] if each.shape[-1] == frames else each for name, each in tensors.items()
    }, lead


class StagedModel:
    def __init__(self, path: Path) -> None:
        model = onnx.load(path)
        nodes = list(model.graph.node)
        decoder = next((at for at, node in enumerate(nodes) if "dec.conv_pre.weight" in node.input), None)
        if decoder is None:
            raise EngineError(f"{path.name} is not a Piper voice")
        # Older exports do not name their nodes. Their flow stays part of the plan.
        flow = next((at for at, node in enumerate(nodes) if node.name.startswith("/flow/")), decoder - 1)
        self._lengths: str = next(node.output[0] for node in nodes if node.op_type == "Ceil")
        self._sound: str = model.graph.output[0].name
        self._planner = _Stage(model, 0, flow, self._lengths)
        self._flow = _Stage(model, flow, decoder)
        self._decoder = _Stage(model, decoder, len(nodes), self._sound)

    def plan(self, inputs: Tensors) -> tuple[Tensors, Samples]:
        """The plan, and how many frames each phoneme id lasts."""
        plan = {name: each for name, each in self._planner.run(inputs).items() if name not in inputs}
        return plan, np.ravel(plan.pop(self._lengths))

    def sound(self, plan: Tensors, first_frames: int = _FIRST_FRAMES) -> Iterator[Samples]:
        start, count = 0, first_frames
        while start < _frames(plan):
            wide, at = _stretch(plan, start, start + count, _FLOW_REACH + _DECODER_REACH)
            narrow, at = _stretch(self._flow.run(wide), at, at + count, _DECODER_REACH)
            samples = self._decoder.run(narrow)[self._sound].ravel()
            hop = len(samples) // _frames(narrow)
            yield samples[at * hop : (at + count) * hop]
            start, count = start + count, min(count * 3 // 2, _MOST_FRAMES)
