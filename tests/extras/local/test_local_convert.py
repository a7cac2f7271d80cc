"""A made-up model in SmolLM3's shape, from its shards to a reply of the real engine."""

import json

import gguf
import numpy as np
import pytest

from derail.core.errors import FatalError
from derail.core.messages import user
from derail.core.model import ModelSpec, Request
from derail.models.local import convert
from derail.models.providers import connect
from support import templates

WIDTH, LAYERS = 64, 4
ADDED = {"<|im_start|>": True, "<|im_end|>": True, "<tool_call>": False}
# Byte-level tokenizers spell each byte as a printable character.
BYTES = [chr(code) for code in (*range(33, 127), *range(161, 173), *range(174, 324))]
TOKENS = [*BYTES, "Hi", *ADDED]


def _weights():
    shapes = {"embed_tokens": (len(TOKENS), WIDTH), "norm": (WIDTH,)}
    for layer in range(LAYERS):
        parts = {"input_layernorm": (WIDTH,), "post_attention_layernorm": (WIDTH,)}
        parts |= {f"self_attn.{it}_proj": (WIDTH // 2 if it in "kv" else WIDTH, WIDTH) for it in "qkvo"}
        parts |= {f"mlp.{it}_proj": (WIDTH, WIDTH) for it in ("gate", "up", "down")}
        shapes |= {f"layers.{layer}.{name}": shape for name, shape in parts.items()}
    random = np.random.default_rng(0)
    return {
        f"model.{name}.weight": (random.standard_normal(shape, np.float32).view(np.uint32) >> 16).astype(
            "<u2"
        )
        for name, shape in shapes.items()
    }


def _write_shard(path, tensors):
    header, offset = {"__metadata__": {}}, 0
    for name, bits in tensors:
        header[name] = {"dtype": "BF16", "shape": bits.shape, "data_offsets": [offset, offset + bits.nbytes]}
        offset += bits.nbytes
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + b"".join(it.tobytes() for _, it in tensors))
    return path


@pytest.fixture
def shards(tmp_path):
    config = {
        "model_type": "smollm3",
        "num_hidden_layers": LAYERS,
        "max_position_embeddings": 2048,
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "rope_theta": 5e6,
        "rms_norm_eps": 1e-6,
        "vocab_size": len(TOKENS),
        "bos_token_id": TOKENS.index("<|im_start|>"),
        "eos_token_id": TOKENS.index("<|im_end|>"),
    }
    tokenizer = {
        "added_tokens": [{"id": TOKENS.index(it), "content": it, "special": ADDED[it]} for it in ADDED],
        "model": {"vocab": {it: n for n, it in enumerate(TOKENS) if it not in ADDED}, "merges": [["H", "i"]]},
    }
    for name, body in {"config": config, "tokenizer": tokenizer, "tokenizer_config": {}}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(body))
    (tmp_path / "chat_template.jinja").write_text(templates.SMOLLM3)
    tensors = list(_weights().items())
    return [_write_shard(tmp_path / f"{number}.safetensors", tensors[number::2]) for number in (0, 1)]


async def test_shards_become_one_file_that_the_engine_runs(shards, tmp_path):
    plain, small = tmp_path / "plain.gguf", tmp_path / "small.gguf"
    convert.write_gguf(tmp_path, shards, plain, "made-up", lambda _: None)
    reader, weights = gguf.GGUFReader(plain), _weights()
    assert reader.fields["general.architecture"].contents() == "smollm3"
    stored = {it.name: it.data.tobytes() for it in reader.tensors}
    assert len(stored) == len(weights)
    for layer in range(LAYERS):  # they alternate between the shards
        assert (
            stored[f"blk.{layer}.ffn_up.weight"]
            == weights[f"model.layers.{layer}.mlp.up_proj.weight"].tobytes()
        )
    convert.quantise(plain, small, "q4_0", lambda _: None)
    connection = connect(ModelSpec("local", str(small), {"max_tokens": 2}))
    try:
        reply = await connection.complete(Request((user("Hi"),)))
    finally:
        await connection.close()
    assert reply.usage.input_tokens > 50 and reply.usage.output_tokens


def test_a_shard_that_is_cut_short_is_named(shards, tmp_path):
    shards[1].write_bytes(shards[1].read_bytes()[:-1])
    with pytest.raises(FatalError, match=r"1\.safetensors is cut short"):
        convert.write_gguf(tmp_path, shards, tmp_path / "plain.gguf", "made-up", lambda _: None)
