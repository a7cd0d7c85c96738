"""Describes a DeBERTa-v3 classifier to ONNX Runtime, with whole-number weights.

Its publisher's safetensors need torch to be run or exported, and torch is several times the size of all else here.
The graph reads one text pair at a time: `ids`, and the `distances` between them. It gives the classes' logits, and
each token's state at one layer.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from safetensors import safe_open

_LARGEST_WEIGHT = 63  # seven bits: with eight, the sums overflow on processors that have only AVX2
_TELLING_LAYER = 18  # of 24. Earlier ones tell less of what a sentence does, and the last ones are about entailment
_RUNTIME = "com.microsoft"


def convert(folder: Path, target: Path) -> None:
    """`folder` holds config.json and model.safetensors."""
    with safe_open(folder / "model.safetensors", "numpy") as weights:
        graph = _Graph(weights, json.loads((folder / "config.json").read_bytes()))
        onnx.save(graph.classifier(), target, format="protobuf")


class _Graph:
    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self._weights, self._config = weights, config
        self._heads: int = config["num_attention_heads"]
        self._width: int = config["hidden_size"]
        versions = [onnx.helper.make_opsetid("", 20), onnx.helper.make_opsetid(_RUNTIME, 1)]
        self._model = onnx.helper.make_model(onnx.GraphProto(name="deberta"), opset_imports=versions, ir_version=9)

    def classifier(self) -> onnx.ModelProto:
        words = self._op("Gather", self._weights.get_tensor("deberta.embeddings.word_embeddings.weight"), "ids")
        states = self._norm(self._op("Cast", words, to=onnx.TensorProto.FLOAT), "deberta.embeddings")
        distances = self._op("Expand", "distances", np.array([self._heads, 1, 1]))
        positions = self._position_table()
        layers = []
        for number in range(self._config["num_hidden_layers"]):
            states = self._layer(states, f"deberta.encoder.layer.{number}", positions, distances)
            layers.append(states)
        pooled = self._op("Gelu", self._dense(self._op("Gather", states, np.array([0])), "pooler.dense"))
        logits = self._op("Gemm", pooled, self._read("classifier.weight"), self._read("classifier.bias"), transB=1)
        describe, graph = onnx.helper.make_tensor_value_info, self._model.graph
        graph.input.append(describe("ids", onnx.TensorProto.INT64, ["n"]))
        graph.input.append(describe("distances", onnx.TensorProto.INT64, ["n", "n"]))
        graph.output.append(describe(logits, onnx.TensorProto.FLOAT, [1, None]))
        graph.output.append(describe(layers[:_TELLING_LAYER][-1], onnx.TensorProto.FLOAT, ["n", None]))
        return self._model

    def _layer(self, states: str, name: str, positions: NDArray[np.float32], distances: str) -> str:
        attended = self._attention(states, f"{name}.attention.self", positions, distances)
        added = self._op("Add", self._dense(attended, f"{name}.attention.output.dense"), states)
        states = self._norm(added, f"{name}.attention.output")
        widened = self._op("Gelu", self._dense(states, f"{name}.intermediate.dense"))
        return self._norm(self._op("Add", self._dense(widened, f"{name}.output.dense"), states), f"{name}.output")

    def _attention(self, states: str, name: str, positions: NDArray[np.float32], distances: str) -> str:
        """A score is word to word, plus word to distance, plus distance to word."""

        def by_head(part: str) -> str:
            split = self._op("Reshape", self._dense(states, f"{name}.{part}_proj"), np.array([0, self._heads, -1]))
            return self._op("Transpose", split, perm=[1, 0, 2])

        def of_distances(part: str) -> NDArray[np.float32]:
            table = positions @ self._read(f"{name}.{part}_proj.weight").T + self._read(f"{name}.{part}_proj.bias")
            return table.reshape(len(table), self._heads, -1).transpose(1, 2, 0)

        def flipped(matrices: str) -> str:
            return self._op("Transpose", matrices, perm=[0, 2, 1])

        query, key = by_head("query"), by_head("key")
        scores = self._op(
            "Sum",
            self._op("MatMul", query, flipped(key)),
            self._op("GatherElements", self._op("MatMul", query, of_distances("key")), distances, axis=2),
            self._op("GatherElements", flipped(self._op("MatMul", key, of_distances("query"))), distances, axis=1),
        )
        scale = np.array((3 * self._width / self._heads) ** -0.5, dtype=np.float32)
        mixed = self._op("MatMul", self._op("Softmax", self._op("Mul", scores, scale)), by_head("value"))
        return self._op("Reshape", self._op("Transpose", mixed, perm=[1, 0, 2]), np.array([0, -1]))

    def _position_table(self) -> NDArray[np.float32]:
        table, norm = self._read("deberta.encoder.rel_embeddings.weight"), "deberta.encoder.LayerNorm"
        spread = np.sqrt(table.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        centred = (table - table.mean(axis=1, keepdims=True)) / spread
        return np.asarray(centred * self._read(f"{norm}.weight") + self._read(f"{norm}.bias"), dtype=np.float32)

    def _dense(self, states: str, name: str) -> str:
        """Each token is rounded on its own scale, or one token's outliers would flatten all the others."""
        weight = self._read(f"{name}.weight").T
        scales = np.maximum(abs(weight).max(axis=0), 1e-12) / _LARGEST_WEIGHT
        rounded = np.round(weight / scales).astype(np.int8)
        peaks = self._op("ReduceMax", self._op("Abs", states), np.array([1]))
        product = self._op("DynamicQuantizeMatMul", self._op("Div", states, peaks), rounded, scales, domain=_RUNTIME)
        return self._op("Add", self._op("Mul", product, peaks), self._read(f"{name}.bias"))

    def _norm(self, states: str, name: str) -> str:
        weight, bias = self._read(f"{name}.LayerNorm.weight"), self._read(f"{name}.LayerNorm.bias")
        return self._op("LayerNormalization", states, weight, bias, epsilon=self._config["layer_norm_eps"])

    def _read(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._weights.get_tensor(name), dtype=np.float32)

    def _op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Adds a node, with any arrays among its inputs as constants. Returns the name of its output."""
        graph = self._model.graph
        output = f"{kind}{len(graph.node)}"
        names = [each if isinstance(each, str) else f"{output}.{place}" for place, each in enumerate(inputs)]
        for name, each in zip(names, inputs, strict=True):
            if not isinstance(each, str):
                graph.initializer.append(onnx.numpy_helper.from_array(each, name))
        graph.node.append(onnx.helper.make_node(kind, names, [output], **attributes))
        return output
