"""Turns a SmolLM model's safetensors into the GGUF file that llama.cpp reads, without torch.

Weights are read, quantised and written a few rows at a time, so memory stays far below the model's size.
"""

import json
import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from extractor.core.terminal import progress_bar

_VALUES_AT_ONCE = 1 << 16  # small enough for the quantiser's temporaries to stay in the processor's cache
_BYTES_PER_VALUE = {"BF16": 2, "F16": 2, "F32": 4}
_VOCABULARY_TENSORS = ("token_embd.weight", "output.weight")  # they lose the most at four bits, so they keep eight
# By `model_type`: the steps of its tokenizer, and llama.cpp's name for that way to split a text.
_TOKENIZERS = {"llama": (["Digits", "ByteLevel"], "smollm"), "smollm3": (["Split", "ByteLevel"], "llama-bpe")}
# SmolLM3's own template with thinking off, less the day's date, which would make each day's answers differ.
_SMOLLM3_CHAT = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.role == 'system' %}"
    "## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n{{ message.content }}\n\n"
    "{% elif message.role == 'assistant' %}<think>\n\n</think>\n{{ message.content }}<|im_end|>\n"
    "{% else %}{{ message.content }}<|im_end|>\n{% endif %}{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n<think>\n\n</think>\n{% endif %}"
)


class NotConvertible(Exception):
    """The files are damaged, or hold a kind of model that only llama.cpp's own converter knows."""


@dataclass(frozen=True, slots=True)
class _Tensor:
    name: str  # as llama.cpp knows it
    shape: tuple[int, ...]
    dtype: str
    file: Path
    offset: int


def check_kind(config: Mapping[str, Any]) -> None:
    """Lets a caller refuse a model before its weights are downloaded."""
    if config.get("model_type") not in _TOKENIZERS or config.get("rope_scaling") or config.get("attention_bias"):
        raise NotConvertible(f"it is a {config.get('model_type')!r} model, and only SmolLM's kinds are converted here")


def convert(folder: Path, weights: Sequence[str], target: Path, quantisation: str) -> None:
    """`folder` holds config.json, tokenizer.json, tokenizer_config.json and the files named in `weights`."""
    try:
        config = _read_json(folder / "config.json")
        check_kind(config)
        tensors = [each for name in weights for each in _list_tensors(folder / name, config["num_hidden_layers"])]
        with closing(gguf.GGUFWriter(target, config["model_type"])) as writer:
            _describe_model(writer, config, quantisation)
            _describe_tokenizer(writer, folder, config)
            _write(writer, tensors, config, quantisation)
    except (KeyError, TypeError, ValueError, struct.error, gguf.QuantError) as error:
        raise NotConvertible(f"its files are damaged or of an unknown layout ({error!r})") from error


def _read_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes()))


def _list_tensors(weights: Path, layers: int) -> Iterator[_Tensor]:
    size = weights.stat().st_size
    with weights.open("rb") as file:
        (header_size,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(min(header_size, size)))
    header.pop("__metadata__", None)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for source_name, entry in header.items():
        start, end = (8 + header_size + offset for offset in entry["data_offsets"])
        name = names.get_name(source_name, try_suffixes=(".weight",))
        if name is None or entry["dtype"] not in _BYTES_PER_VALUE:
            raise NotConvertible(f"its tensor {source_name} ({entry['dtype']}) is of an unknown kind")
        if end > size:
            raise NotConvertible(f"{weights} is cut short")
        yield _Tensor(name, tuple(entry["shape"]), entry["dtype"], weights, start)


def _describe_model(writer: Any, config: Mapping[str, Any], quantisation: str) -> None:
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(config["rope_theta"])


def _head_size(config: Mapping[str, Any]) -> int:
    return int(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(writer: Any, folder: Path, config: Mapping[str, Any]) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    steps = [step["type"] for step in (tokenizer["pre_tokenizer"] or {}).get("pretokenizers", ())]
    known_steps, splitting = _TOKENIZERS[config["model_type"]]
    if steps != known_steps:  # any other would be split wrongly, and the model would answer nonsense
        raise NotConvertible("its tokenizer is not of SmolLM's kind")
    added = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    tokens = {number: text for text, number in tokenizer["model"]["vocab"].items()} | added
    numbers = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list([tokens[number] for number in numbers])
    writer.add_token_types([gguf.TokenType.CONTROL if number in added else gguf.TokenType.NORMAL for number in numbers])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    is_third = config["model_type"] == "smollm3"
    writer.add_chat_template(
        _SMOLLM3_CHAT if is_third else _read_json(folder / "tokenizer_config.json")["chat_template"]
    )


def _write(writer: Any, tensors: list[_Tensor], config: Mapping[str, Any], quantisation: str) -> None:
    kinds = [gguf.GGMLQuantizationType[_stored_as(tensor, quantisation)] for tensor in tensors]
    for tensor, kind in zip(tensors, kinds, strict=True):
        size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, kind))
        writer.add_tensor_info(tensor.name, tensor.shape, np.dtype(np.float32), size, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    with progress_bar("Converting the model", sum(math.prod(tensor.shape) for tensor in tensors)) as advance:
        for tensor, kind in zip(tensors, kinds, strict=True):
            pieces = [gguf.quantize(rows, kind) for rows in _read_rows(tensor)]
            stored = np.concatenate(pieces)
            if tensor.name.endswith(("attn_q.weight", "attn_k.weight")):
                stored = _pair_rotary_rows(stored, _head_size(config))
            writer.write_tensor_data(stored)
            advance(math.prod(tensor.shape))


def _stored_as(tensor: _Tensor, quantisation: str) -> str:
    if len(tensor.shape) == 1:
        return "F32"
    return "Q8_0" if tensor.name in _VOCABULARY_TENSORS else quantisation


def _read_rows(tensor: _Tensor) -> Iterator[NDArray[np.float32]]:
    width, rows = tensor.shape[-1], math.prod(tensor.shape[:-1])
    step = max(1, _VALUES_AT_ONCE // width)
    with tensor.file.open("rb") as file:
        file.seek(tensor.offset)
        for first in range(0, rows, step):
            data = file.read(min(step, rows - first) * width * _BYTES_PER_VALUE[tensor.dtype])
            if tensor.dtype == "BF16":  # numpy lacks the type, which is the upper half of a float32
                values = (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
            else:
                values = np.frombuffer(data, f"<f{_BYTES_PER_VALUE[tensor.dtype]}").astype(np.float32)
            yield values.reshape(-1, width)


def _pair_rotary_rows(rows: NDArray[Any], head_size: int) -> NDArray[Any]:
    """Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    within_head = np.arange(head_size).reshape(2, -1).T.ravel()
    return np.take(rows, (np.arange(0, len(rows), head_size)[:, None] + within_head).ravel(), axis=0)
