"""A model behind an endpoint that speaks OpenAI's API.

No message from here has the server's own words, which may repeat the key or a text.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from math import ceil

import msgspec
import numpy as np
import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from cenote_pipeline.embedding.model import Matrix, Model, unit_length
from cenote_pipeline.errors import CenoteError, ConfigurationError, ServiceOutageError

KEY_VARIABLE = "CENOTE_EMBEDDING_KEY"
RETRIES, BACKOFF_SECONDS, LONGEST_WAIT_SECONDS = 6, 1.0, 300
_MAY_PASS = (408, 409, 429, 500, 502, 503, 504)
_REFUSALS = (400, 413, 422)
_CONNECT_SECONDS, _BATCH_SECONDS, _QUESTION_SECONDS = 10, 600, 10
_ADVICE = {
    **dict.fromkeys((401, 403), f"Check {KEY_VARIABLE}."),
    **dict.fromkeys(_MAY_PASS, "It may be overloaded, or the account's quota used up."),
}


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int


class _Answer(msgspec.Struct):
    data: list[_Item]


class _RefusedError(CenoteError):
    """The request was too large, or one of its texts was, or else any request would be refused."""


class _Retry(Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        """Some services give fractions of a second, which HTTP does not allow."""
        with suppress(ValueError, OverflowError):
            retry_after = str(max(0, ceil(float(retry_after))))
        return super().parse_retry_after(retry_after)


class Endpoint:
    def __init__(self, model: Model) -> None:
        self._model, self._key = model, os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ConfigurationError(f"{KEY_VARIABLE} has a character that no key can have.")
        retry = _Retry(
            RETRIES,
            allowed_methods=["POST"],
            status_forcelist=_MAY_PASS,
            backoff_factor=BACKOFF_SECONDS,
            raise_on_status=False,
            retry_after_max=LONGEST_WAIT_SECONDS,
        )
        # Someone waits for a question's vector, and can do with keywords alone.
        self._patient, self._hasty = requests.Session(), requests.Session()
        self._patient.mount(model.url, HTTPAdapter(max_retries=retry))

    def passages(self, texts: list[str]) -> Iterator[tuple[list[int], Matrix]]:
        """A refused batch is halved until the texts at fault stand alone."""
        waiting = [list(range(len(texts)))]
        while waiting:
            numbers = waiting.pop()
            try:
                vectors = self._post(self._patient, [texts[n] for n in numbers], _BATCH_SECONDS)
            except _RefusedError:
                if half := len(numbers) // 2:
                    waiting += [numbers[half:], numbers[:half]]
                else:  # Perhaps no text is at fault, but the model's name or the account.
                    self._post(self._patient, ["test"], _BATCH_SECONDS)
            else:
                yield numbers, vectors

    def question(self, text: str) -> Matrix:
        return self._post(self._hasty, [text], _QUESTION_SECONDS).ravel()

    def _post(self, session: requests.Session, texts: list[str], seconds: int) -> Matrix:
        url = self._model.url
        try:
            answer = session.post(
                f"{url}/embeddings",
                json={"model": self._model.name, "input": texts, "encoding_format": "float"},
                auth=self._sign,
                timeout=(_CONNECT_SECONDS, seconds),
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise ServiceOutageError(f"{url} cannot be reached ({type(error).__name__}).") from None
        if (status := answer.status_code) != 200:
            kind = ServiceOutageError if status in _MAY_PASS else CenoteError
            advice = _ADVICE.get(status, "Check embedding_url and embedding_model.")
            message = f"{url} answered with status {status}. {advice}"
            raise _RefusedError(message) if status in _REFUSALS else kind(message)
        return self._vectors(answer.content, len(texts))

    def _vectors(self, body: bytes, count: int) -> Matrix:
        url = self._model.url
        try:
            items = sorted(msgspec.json.decode(body, type=_Answer).data, key=lambda i: i.index)
        except msgspec.MsgspecError:
            raise CenoteError(f"{url} did not answer as OpenAI's API does.") from None
        if [item.index for item in items] != list(range(count)):
            raise CenoteError(
                f"{url} gave {len(items)} vectors, not one for each of {count} texts."
            )
        if len({len(item.embedding) for item in items}) > 1:
            raise CenoteError(f"{url} gave vectors of different lengths.")
        return unit_length(np.array([item.embedding for item in items], np.float32), self._model)

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request
