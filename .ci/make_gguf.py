"""Download a SmolLM2 model and write it as an 8-bit GGUF file for llama-server.

Usage: make_gguf.py REPOSITORY WORK_DIR OUT_FILE

conda-forge's llama.cpp comes without the converter, which needs PyTorch.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def add_shape(out, config):
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])


def add_vocabulary(out, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in tokens])
    out.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out)


def add_weights(out, folder, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in sorted(safetensors.deserialize((folder / "model.safetensors").read_bytes())):
        raw = np.frombuffer(tensor["data"], np.uint8)
        weights = gguf.dequantize(raw, gguf.GGMLQuantizationType[tensor["dtype"]]).reshape(tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # The rotary embedding pairs a head's two halves there, and neighbouring rows here.
            weights = weights.reshape(-1, 2, head_size // 2, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        out.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)


def main(repository, work_dir, out_file):
    folder = Path(work_dir)
    for name in FILES:
        hf_hub_download(repository, name, local_dir=folder)
    config = json.loads((folder / "config.json").read_text("utf-8"))

    out = gguf.GGUFWriter(out_file, "llama")
    out.add_name(repository)
    add_shape(out, config)
    add_vocabulary(out, folder)
    add_weights(out, folder, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
