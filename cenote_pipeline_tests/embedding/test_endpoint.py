from types import SimpleNamespace

import pytest
from urllib3.util import retry

from cenote_pipeline import CenoteError, ConfigurationError, Settings
from cenote_pipeline.embedding import open_embedder
from cenote_pipeline.embedding.model import identify
from cenote_pipeline.errors import ServiceOutageError
from cenote_pipeline.settings import layered_settings
from cenote_pipeline_tests.endpoint import KEY, vector_of

TEXTS = ["quiet lobster", "loud crab", "poison eel", "grey seal"]


def embedded(endpoint):
    done = open_embedder(identify("small", endpoint.url)).passages(TEXTS)
    return {n: v for numbers, vectors in done for n, v in zip(numbers, vectors, strict=True)}


def test_each_text_gets_its_own_vector_whatever_the_order_of_the_answer(endpoint):
    vectors = embedded(endpoint)
    for number, text in enumerate(TEXTS):
        assert list(vectors[number] > 0.1) == [value > 1 for value in vector_of(text)]


def test_it_waits_as_long_as_it_is_told_and_outlasts_failures(endpoint, monkeypatch):
    monkeypatch.setattr(retry, "time", SimpleNamespace(sleep=(waits := []).append))
    endpoint.statuses = [429, 500, 503]
    assert len(embedded(endpoint)) == 4 and waits == [7]


def test_a_text_that_is_refused_fails_alone(endpoint):
    endpoint.refused_word = "poison"
    assert sorted(embedded(endpoint)) == [0, 1, 3]
    endpoint.refused_word = "quiet"
    assert sorted(embedded(endpoint)) == [1, 2, 3]


@pytest.mark.parametrize(
    ("status", "kind", "requests"),
    [
        (500, ServiceOutageError, 7),
        (401, CenoteError, 1),
        (400, CenoteError, 4),
        (307, CenoteError, 1),
    ],
)
def test_a_lasting_fault_is_an_error_that_repeats_neither_key_nor_text(
    endpoint, status, kind, requests
):
    endpoint.lasting_status = status
    with pytest.raises(kind, match=f"status {status}") as raised:
        embedded(endpoint)
    assert len(endpoint.requests) == requests
    assert KEY not in str(raised.value) and "lobster" not in str(raised.value)


@pytest.mark.parametrize(
    ("alter", "message"),
    [
        (lambda data: data[1:], "3 vectors"),
        (lambda data: [item | {"index": 0} for item in data], "not one for each"),
        (lambda data: [data[0] | {"embedding": [1]}, *data[1:]], "different lengths"),
        (lambda data: [item | {"embedding": [0, 0]} for item in data], "all zeros"),
        (lambda data: [item | {"embedding": []} for item in data], "all zeros"),
        (lambda data: "<html>", "did not answer as"),
    ],
)
def test_a_wrong_answer_is_an_error(endpoint, alter, message):
    endpoint.alter = alter
    with pytest.raises(CenoteError, match=message):
        embedded(endpoint)


@pytest.mark.parametrize("url", ["https://me:hush@host/v1", "https://host/v1?key=hush", "hush"])
def test_a_url_with_a_secret_is_refused_without_repeating_it(url):
    with pytest.raises(ConfigurationError, match="embedding_url must be") as raised:
        Settings(embedding_url=url)
    assert "hush" not in str(raised.value)


def test_an_endpoint_needs_a_model_and_a_size_that_openai_reads():
    given = {"embedding_url": "https://host/v1/embeddings/"}
    with pytest.raises(ConfigurationError, match="Name its model"):
        layered_settings({"a flag": given})
    given["embedding_model"] = "text-embedding-3-small"
    assert layered_settings({"a flag": given}).embedding_url == "https://host/v1"
    with pytest.raises(ConfigurationError, match="reads only 8191"):
        layered_settings({"a flag": given | {"chunk_size": 9000}})
