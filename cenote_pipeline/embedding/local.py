"""A model on this machine, through sentence-transformers."""

import os
from collections.abc import Iterator
from functools import lru_cache
from threading import Lock

from cenote_pipeline.embedding.model import Matrix, Model, identify, unit_length
from cenote_pipeline.errors import CenoteError, missing_extra
from cenote_pipeline.model_files import prompts_of, source_of, unusable


class LocalModel:
    def __init__(self, model: Model) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        try:
            from sentence_transformers import SentenceTransformer
            from transformers.utils.logging import disable_progress_bar
        except ImportError:
            raise missing_extra("embeddings", f"The model {model.name}") from None
        disable_progress_bar()
        try:
            try:
                self._encoder = SentenceTransformer(source_of(model.name), local_files_only=True)
            except (OSError, ValueError, TypeError):  # It has yet to be downloaded.
                self._encoder = SentenceTransformer(source_of(model.name))
        except Exception as error:  # Damaged weights raise each library's own error.
            raise unusable(model.name, error) from None
        if identify(model.name) != model:
            raise CenoteError(f"The model in {model.name} has changed since it made the vectors.")
        self._model, self._prompts = model, prompts_of(model.name, self._encoder.prompts)
        self._turn = Lock()  # A tokenizer that two threads configure at once fails.

    def passages(self, texts: list[str]) -> Iterator[tuple[list[int], Matrix]]:
        """A text is refused if the model would read only its start."""
        prompt, window = self._prompts.passage, self._encoder.max_seq_length
        fitting = list(range(len(texts)))
        if window and window != float("inf"):
            with self._turn:
                tokens = self._encoder.tokenizer([prompt + text for text in texts], verbose=False)
            fitting = [n for n, ids in enumerate(tokens["input_ids"]) if len(ids) <= window]
        if fitting:
            yield fitting, self._encode([texts[n] for n in fitting], prompt, "document")

    def question(self, text: str) -> Matrix:
        return self._encode([text], self._prompts.question, "query").ravel()

    def _encode(self, texts: list[str], prompt: str, task: str) -> Matrix:
        with self._turn:
            found = self._encoder.encode(texts, prompt=prompt, task=task, show_progress_bar=False)
        return unit_length(found, self._model)


load_model = lru_cache(maxsize=2)(LocalModel)
