"""What a sentence-transformers model's files say, without the seconds that loading it takes."""

import json
import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from cenote_pipeline.errors import ConfigurationError, missing_extra

_E5 = re.compile(r"(?:^|/)(?:multilingual-)?e5-(?:small|base|large)(?:-v2)?$")
"""These were trained with prompts, which only their descriptions name."""


class Prompts(NamedTuple):
    passage: str
    question: str


def source_of(model: str) -> str:
    """Its folder, or its full name on the hub."""
    return model if "/" in model or os.path.isdir(model) else f"sentence-transformers/{model}"


def model_file(model: str, name: str) -> Path:
    """The network is asked only if this machine has no copy. Raises `OSError` without one."""
    if os.path.isdir(model) or os.path.isabs(model):
        return Path(model, name).resolve(strict=True)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if (cached := try_to_load_from_cache(model, name)) is None:
        return Path(hf_hub_download(model, name))
    if not isinstance(cached, str):
        raise FileNotFoundError(name)
    return Path(cached)


def prompts_of(model: str, stated: Mapping[str, str | None]) -> Prompts:
    """sentence-transformers' own choice overlooks a prompt that is called `passage`."""
    if not any(stated.values()) and _E5.search(model):
        return Prompts("passage: ", "query: ")
    passage = next(filter(None, map(stated.get, ("document", "passage", "corpus"))), "")
    return Prompts(passage, stated.get("query") or "")


@cache
def window_of(model: str) -> int | None:
    """The most of its own tokens that a text may have beside the prompt."""
    try:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(model_file(source_of(model), "tokenizer.json")))
    except ImportError:
        raise missing_extra("embeddings", f"The model {model}") from None
    except Exception as error:  # The tokenizers library raises nothing narrower.
        raise unusable(model, error) from None
    tokenizer.no_padding()
    prompt = prompts_of(model, _json(model, "config_sentence_transformers").get("prompts", {}))
    limits = [_json(model, "sentence_bert_config").get("max_seq_length")]
    if not limits[0]:
        limits.append(_json(model, "tokenizer_config").get("model_max_length"))
        limits.append(_json(model, "config").get("max_position_embeddings"))
    window = min((int(limit) for limit in limits if limit and limit > 0), default=None)
    return window and window - len(tokenizer.encode(prompt.passage, add_special_tokens=False))


def unusable(model: str, error: Exception) -> ConfigurationError:
    return ConfigurationError(
        f"The model {model} cannot be loaded ({type(error).__name__}). Give the name or the folder "
        "of a sentence-transformers model, or set embedding_url for an endpoint's model."
    )


def _json(model: str, stem: str) -> dict[str, Any]:
    try:
        return dict(json.loads(model_file(source_of(model), f"{stem}.json").read_bytes()))
    except (OSError, ValueError):  # Each of these files is optional.
        return {}
