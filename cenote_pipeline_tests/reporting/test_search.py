import bm25s
import polars as pl
import pytest

from cenote_pipeline.reporting.ranking import rank_by_keywords
from cenote_pipeline.reporting.search import search_chunks
from cenote_pipeline_tests.sites import Site

FILES = {
    "ferry.md": "# Ferries\n\n## Winter\n\nThe quay is salted. Crossings are cancelled in a storm.",
    "pay/_meta.yaml": "acl: [finance, board]",
    "pay/bonus.txt": "Nobody gets a bonus for working through a storm.",
    "de.txt": "Die alten Häuser am Hafen werden im nächsten Frühjahr gestrichen.",
    "fr.txt": "Le café du port ouvre très tôt le matin pour les marins.",
    "zh.txt": "货物损坏时，请在三天内提交索赔申请。",
    "zh-other.txt": "坏天气时港口关闭，船只不得损害码头。",
    "ja.txt": "コンテナの重量は積み込みの前に確認します。ＩＳＯ規格に従います。",
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("search"))
    for path, text in FILES.items():
        site.write(path, text)
    site.run()
    return site.store


def paths(store, query, groups=None):
    return [hit["source_path"] for hit in search_chunks(store, query, 5, groups)]


def test_a_hit_has_its_place_and_its_best_sentence(store):
    (hit,) = search_chunks(store, "cancelling a crossing", 5)
    assert (hit["source_path"], hit["heading_path"][0]) == ("ferry.md", "Ferries")
    assert hit["best_sentence"] == "Crossings are cancelled in a storm."


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("Haus", "de.txt"),
        ("CAFE", "fr.txt"),
        ("损坏", "zh.txt"),
        ("赔", "zh.txt"),
        ("コンテナの重さ", "ja.txt"),
        ("iso", "ja.txt"),
    ],
)
def test_other_languages_and_scripts_are_found(store, query, best):
    assert paths(store, query)[0] == best


def test_groups_see_open_documents_and_their_own(store):
    assert paths(store, "storm", ["crew"]) == ["ferry.md"]
    assert set(paths(store, "storm", ["crew", "board"])) == {"ferry.md", "pay/bonus.txt"}
    assert paths(store, "bonus") == ["pay/bonus.txt"]


@pytest.mark.parametrize("query", ["zeppelin", "(.*)[", ""])
def test_a_query_that_matches_nothing_has_no_hits(store, query):
    assert paths(store, query) == []


def test_an_organization_without_a_version_has_no_hits(site):
    assert paths(site.store, "storm") == []


def test_scores_are_those_of_a_full_index():
    texts = ["red crab red reef", "blue crab", "green weed on a long grey rock", "red", "..."]
    full = bm25s.BM25()
    full.index([text.strip(".").split() for text in texts], show_progress=False)
    expected = full.get_scores(["red", "crab"])
    frame = pl.DataFrame({"content": texts, "language": ["en", None, "en", "xx", "en"]})
    (hits,) = rank_by_keywords([frame[:2], frame[2:]], ["red crab"], 9)
    assert dict(hits) == pytest.approx({row: expected[row] for row in (0, 1, 3)})
