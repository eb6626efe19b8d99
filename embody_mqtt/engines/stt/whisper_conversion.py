"""OpenAI's Whisper weights in CTranslate2's format. The official converter would need torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

_TIMESTAMP_STEP = 0.02


class _Weights:
    """Copies named tensors into the slots of a CTranslate2 specification."""

    def __init__(self, file: Path) -> None:
        self._tensors = load_file(file)

    def __getitem__(self, name: str) -> Any:
        return self._tensors[f"model.{name}"].astype(np.float32, copy=False)

    def linear(self, slot: Any, *names: str) -> None:
        """Several layers are fused into one."""
        slot.weight = np.concatenate([self[f"{name}.weight"] for name in names])
        slot.bias = np.concatenate([self._bias(name) for name in names])

    def _bias(self, name: str) -> Any:
        if name.endswith("k_proj"):  # Whisper's keys have none.
            return np.zeros(len(self[f"{name}.weight"]), np.float32)
        return self[f"{name}.bias"]

    def norm(self, slot: Any, name: str) -> None:
        slot.gamma, slot.beta = self[f"{name}.weight"], self[f"{name}.bias"]

    def attention(self, slot: Any, name: str, *fused: str) -> None:
        for linear, letters in zip(slot.linear[:-1], fused, strict=True):
            self.linear(linear, *(f"{name}.{letter}_proj" for letter in letters))
        self.linear(slot.linear[-1], f"{name}.out_proj")
        self.norm(slot.layer_norm, f"{name}_layer_norm")

    def stack(self, slot: Any, side: str) -> None:
        slot.position_encodings.encodings = self[f"{side}.embed_positions.weight"]
        self.norm(slot.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(slot.layer):
            name = f"{side}.layers.{number}"
            self.attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if side == "decoder":
                self.attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            self.linear(layer.ffn.linear_0, f"{name}.fc1")
            self.linear(layer.ffn.linear_1, f"{name}.fc2")
            self.norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")


def convert(source: Path, target: Path) -> None:
    shape = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    spec = WhisperSpec(
        shape["encoder_layers"],
        shape["encoder_attention_heads"],
        shape["decoder_layers"],
        shape["decoder_attention_heads"],
    )
    weights = _Weights(source / "model.safetensors")
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    weights.stack(spec.encoder, "encoder")
    weights.stack(spec.decoder, "decoder")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]

    spec.register_vocabulary(_vocabulary(source / "tokenizer.json", shape["vocab_size"]))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir()
    spec.save(str(target))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copy(source / name, target)


def _vocabulary(file: Path, size: int) -> list[str]:
    ids = Tokenizer.from_file(str(file)).get_vocab()
    timestamps = [f"<|{step * _TIMESTAMP_STEP:.2f}|>" for step in range(size - len(ids))]
    return sorted(ids, key=ids.__getitem__) + timestamps
