"""Prints reference.json: what `transformers` makes of a tiny random model of each family.

Needs torch and transformers. The weights come from a formula that tiny.rs has too.
"""

import json
import zlib
from typing import Any

import numpy as np
import torch
import transformers

BOS, EOS = 256, 257
PROMPT = "Sara Lind is 34 years old, and lives in Uppsala. " * 3
ANSWER = "Sara Lind of Uppsala, 34"

COMMON: dict[str, Any] = {
    "vocab_size": 260,
    "hidden_size": 48,
    "intermediate_size": 72,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
    "rms_norm_eps": 1e-5,
    "rope_theta": 500.0,
    "tie_word_embeddings": False,
    "bos_token_id": BOS,
    "eos_token_id": EOS,
    "pad_token_id": None,
}
LLAMA_3: dict[str, Any] = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
FAMILIES: dict[str, dict[str, Any]] = {
    "smollm2": {"model_type": "llama", "tie_word_embeddings": True, "num_key_value_heads": 6},
    "smollm3": {"model_type": "smollm3", "num_hidden_layers": 5, "no_rope_layer_interval": 4},
    "llama3": {"model_type": "llama", "rope_scaling": LLAMA_3},
    "linear_rope": {
        "model_type": "llama",
        "attention_bias": True,
        "rope_parameters": {"rope_type": "linear", "factor": 4.0, "rope_theta": 500.0},
    },
    "qwen2": {"model_type": "qwen2", "num_key_value_heads": 1, "use_sliding_window": False},
    "qwen3": {"model_type": "qwen3", "head_dim": 40, "tie_word_embeddings": True},
    "mistral": {"model_type": "mistral", "head_dim": 16, "sliding_window": 256},
    # Wide enough to be quantised.
    "wide": {
        "model_type": "llama",
        "hidden_size": 256,
        "intermediate_size": 256,
        "num_hidden_layers": 1,
        "num_attention_heads": 4,
    },
}


def weights(name: str, shape: torch.Size) -> torch.Tensor:
    state = np.arange(shape.numel(), dtype=np.uint32) + np.uint32(zlib.adler32(name.encode()))
    for _ in range(2):
        state = (state ^ (state >> 15)) * np.uint32(0x9E3779B1)
    values = ((state >> 24).astype(np.float32) - 128) / (512 if shape[-1] < 256 else 2048)
    return torch.from_numpy(values + 1 if "norm" in name else values).reshape(shape)


def reference(config: dict[str, Any]) -> dict[str, Any]:
    settings = transformers.AutoConfig.for_model(**json.loads(json.dumps(config)))
    model = transformers.AutoModelForCausalLM.from_config(settings, dtype=torch.float32).eval()
    prompt = [BOS, *PROMPT.encode(), EOS, BOS]
    answer = list(json.dumps(ANSWER).encode())
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            parameter.copy_(weights(name, parameter.shape))
        logits = model(torch.tensor([prompt + answer])).logits[0, len(prompt) - 1 :, : EOS + 1]
    logprobs = logits.log_softmax(-1)
    return {
        "config": config,
        "shapes": {name: list(parameter.shape) for name, parameter in model.named_parameters()},
        "logprobs": [round(logprobs[at, token].item(), 5) for at, token in enumerate(answer)],
    }


def main() -> None:
    lines = [
        f'    "{name}": {json.dumps(reference(COMMON | config))}' for name, config in FAMILIES.items()
    ]
    print(f'{{\n  "transformers": "{transformers.__version__}",')
    print(f'  "prompt": "{PROMPT}",\n  "answer": "{ANSWER}",')
    print('  "families": {\n' + ",\n".join(lines) + "\n  }\n}")


if __name__ == "__main__":
    main()
