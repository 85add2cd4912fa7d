"""Packs a downloaded SmolLM2 checkpoint into one 8-bit GGUF file for llama.cpp.

Usage: convert.py CHECKPOINT_FOLDER OUTPUT_FILE
"""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Weights = NDArray[np.float32]


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def read_tensors(path: Path) -> Iterator[tuple[str, Weights]]:
    """Reads a safetensors file by hand, because NumPy has no bfloat16."""
    with path.open("rb") as file:
        (header_size,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(header_size))
        data_start = file.tell()
        for name, entry in header.items():
            if name == "__metadata__":
                continue
            if entry["dtype"] != "BF16":
                sys.exit(f"{name} is {entry['dtype']}, but only BF16 is supported")
            first, last = entry["data_offsets"]
            file.seek(data_start + first)
            # A bfloat16 is the upper half of a float32.
            halves = np.frombuffer(file.read(last - first), dtype="<u2")
            floats = np.left_shift(halves, 16, dtype=np.uint32).view(np.float32)
            yield name, floats.reshape(entry["shape"])


def interleave(weights: Weights, heads: int) -> Weights:
    """Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    rows = np.arange(len(weights)).reshape(heads, 2, -1)
    return weights[rows.transpose(0, 2, 1).ravel()]


def describe_network(writer: gguf.GGUFWriter, config: Any) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def describe_tokenizer(writer: gguf.GGUFWriter, tokenizer: Any) -> None:
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=lambda token: ids[token])
    special = {added["content"] for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_add_bos_token(False)
    writer.add_token_list(tokens)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )


def add_weights(writer: gguf.GGUFWriter, config: Any, path: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    eight_bit = gguf.GGMLQuantizationType.Q8_0
    for source_name, weights in read_tensors(path):
        name = names.get_name(source_name, try_suffixes=[".weight"])
        if name is None:
            sys.exit(f"{source_name} has no place in a Llama model")
        if name.endswith("attn_q.weight"):
            weights = interleave(weights, config["num_attention_heads"])
        elif name.endswith("attn_k.weight"):
            weights = interleave(weights, config["num_key_value_heads"])
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, eight_bit), raw_dtype=eight_bit)


def convert(checkpoint: Path, output: Path) -> None:
    config = read_json(checkpoint / "config.json")
    writer = gguf.GGUFWriter(output, arch="llama")
    describe_network(writer, config)
    describe_tokenizer(writer, read_json(checkpoint / "tokenizer.json"))
    add_weights(writer, config, checkpoint / "model.safetensors")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
