"""A real llama-server with a small real model. `python -m tests.support.small_model` fetches the model."""

import json
import re
import struct
from pathlib import Path

import httpx

from tests.support.needs import TOOLS, missing, program
from tests.support.services import Service, wait_until
from tests.support.wire import Usage

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WEIGHTS = TOOLS / "small-model.gguf"


class LlamaServer(Service):
    def __init__(self):
        self.program = program("llama-server", TOOLS / "llama" / "bin")
        if not WEIGHTS.exists():
            missing("the small model is not downloaded; run: .venv/bin/python -m tests.support.small_model")
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        self.start()

    def command(self):
        options = f"--host 127.0.0.1 --port {self.port} --jinja --offline --no-ui -c 8192 -np 1 --temp 0"
        return [self.program, "-m", WEIGHTS, *options.split()]

    def is_ready(self):
        return super().is_ready() and httpx.get(self.url + "/health").is_success

    def last_call(self):
        """The server's own account of its last call, from its log."""

        def last(pattern):
            return int(re.findall(pattern, (self.folder / "log").read_text())[-1])

        wait_until(lambda: not httpx.get(self.url + "/slots").json()[0]["is_processing"])
        fresh = last(r"prompt eval time = .* / +(\d+) tokens")
        output = last(r"  eval time = .* / +(\d+) tokens")
        in_context = last(r"stop processing: n_tokens = (\d+)")  # All but the last token of output.
        return Usage(fresh, in_context - fresh - (output - 1), 0, output)


def tensors(path):
    """The bfloat16 tensors of a safetensors file, widened to float32."""
    import numpy

    data = numpy.memmap(path, mode="r")
    [size] = struct.unpack("<Q", data[:8])
    header, body = json.loads(bytes(data[8 : 8 + size])), data[8 + size :]
    header.pop("__metadata__", None)
    for name, tensor in header.items():
        halves = body[slice(*tensor["data_offsets"])].view("<u2")
        yield name, (halves.astype("<u4") << 16).view("<f4").reshape(tensor["shape"])


def convert(folder, target):
    """llama.cpp's own converter needs PyTorch, which is far larger than this model."""
    import gguf

    config = json.loads((folder / "config.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    for add, value in [
        (writer.add_context_length, config["max_position_embeddings"]),
        (writer.add_block_count, config["num_hidden_layers"]),
        (writer.add_embedding_length, config["hidden_size"]),
        (writer.add_feed_forward_length, config["intermediate_size"]),
        (writer.add_head_count, heads["q_proj"]),
        (writer.add_head_count_kv, heads["k_proj"]),
        (writer.add_rope_freq_base, config["rope_theta"]),
        (writer.add_layer_norm_rms_eps, config["rms_norm_eps"]),
        (writer.add_tokenizer_model, "gpt2"),
        (writer.add_tokenizer_pre, "smollm"),
    ]:
        add(value)

    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_token_list(vocabulary)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in vocabulary]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in tensors(folder / "model.safetensors"):
        if count := heads.get(name.split(".")[-2]):  # llama.cpp interleaves the two rotary halves.
            weights = (
                weights.reshape(count, 2, -1, weights.shape[1]).transpose(0, 2, 1, 3).reshape(weights.shape)
            )
        stored = names.get_name(name, try_suffixes=[".weight"])
        if weights.ndim == 1:
            writer.add_tensor(stored, weights)
        else:
            kind = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(stored, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__" and not WEIGHTS.exists():
    from huggingface_hub import snapshot_download

    draft = WEIGHTS.with_suffix(".part")
    convert(Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])), draft)
    draft.rename(WEIGHTS)
