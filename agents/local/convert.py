"""Convert the makers' safetensors to GGUF with numpy alone, for the SmolLM2 and dense Granite 4 families."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from opensolve.errors import Refusal

Config = dict[str, Any]

# Matched on model type and vocabulary size, since a tokeniser that is only similar silently degrades the model.
FAMILIES = {
    ("llama", 49152): (gguf.MODEL_ARCH.LLAMA, "smollm"),
    ("granitemoehybrid", 100352): (gguf.MODEL_ARCH.GRANITE, "dbrx"),
}


def check_convertible(config_file: Path, repository: str) -> None:
    config = json.loads(config_file.read_bytes())
    dense = not config.get("num_local_experts") and "mamba" not in config.get("layer_types", [])
    if not dense or (config.get("model_type"), config.get("vocab_size")) not in FAMILIES:
        raise Refusal(f"{repository} is not of a family that can be converted. Name a GGUF build of it instead.")


def convert(folder: Path, quantisation: str) -> Path:
    config = json.loads((folder / "config.json").read_bytes())
    architecture, pre_tokeniser = FAMILIES[config["model_type"], config["vocab_size"]]
    target = folder / "converted.gguf"
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _write_shape(writer, config)
    _write_tokeniser(writer, folder, pre_tokeniser)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for name, weights in _tensors(folder, config):
        # Norms stay exact, and embeddings, which double as the output layer, keep eight bits.
        kind = gguf.GGMLQuantizationType["F32" if weights.ndim == 1 else "Q8_0" if "embed" in name else quantisation]
        writer.add_tensor(str(names.get_name(name, (".weight",))), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return target


def _write_shape(writer: gguf.GGUFWriter, config: Config) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config.get("shared_intermediate_size") or config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    if "attention_multiplier" in config:
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _write_tokeniser(writer: gguf.GGUFWriter, folder: Path, pre_tokeniser: str) -> None:
    tokeniser = json.loads((folder / "tokenizer.json").read_bytes())
    tokens = {index: (text, gguf.TokenType.NORMAL) for text, index in tokeniser["model"]["vocab"].items()}
    for added in tokeniser["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = added["content"], kind
    texts, kinds = zip(*(tokens[index] for index in range(len(tokens))), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokeniser)
    writer.add_token_list(list(texts))
    writer.add_token_types(list(kinds))
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.add_special_token["bos"] = False
    special.add_to_gguf(writer, quiet=True)


def _tensors(folder: Path, config: Config) -> Iterator[tuple[str, NDArray[np.float32]]]:
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for file in sorted(folder.glob("*.safetensors")):
        with safe_open(file, framework="numpy") as stored:
            for name in stored.keys():  # noqa: SIM118  (not a dict)
                weights = stored.get_tensor(name).astype(np.float32)
                layer = name.split(".")[-2]
                if layer in heads:
                    yield name, _interleave(weights, heads[layer])
                elif layer == "input_linear":
                    gate, up = np.split(weights, 2)
                    yield name.replace("shared_mlp.input_linear", "mlp.gate_proj"), gate
                    yield name.replace("shared_mlp.input_linear", "mlp.up_proj"), up
                else:
                    yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


def _interleave(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Reorder each head's rows for RoPE. llama.cpp pairs adjacent rows, and the source pairs the two halves."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)
