import json
import sys

import pytest

from cenote_pipeline.embedding import open_embedder
from cenote_pipeline.embedding.model import identify
from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.reporting.questions import read_questions
from cenote_pipeline.reporting.tuning import Trial, tune_settings
from cenote_pipeline_tests.sites import Site, prose

ANSWERS = [prose(seed, sections=1).split("\n\n")[1] for seed in range(24)]


def questions_in(folder, rows):
    (file := folder / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return read_questions(file)


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    """Each question's one keyword opens a long answer, which the live size of 40 cuts apart."""
    site = Site(tmp_path_factory.mktemp("tuning"))
    for number, answer in enumerate(ANSWERS):
        site.write(f"{number}.txt", f"About vessel{number}: {answer}")
    site.run(chunk_size=40, chunk_overlap=0)
    rows = [{"question": f"vessel{n}", "passage": answer} for n, answer in enumerate(ANSWERS)]
    return site, questions_in(site.home, rows)


def test_a_clearly_better_size_is_recommended_and_the_lake_is_only_read(asked):
    site, questions = asked
    before = {file: file.stat().st_mtime_ns for file in site.lake.rglob("*")}
    found = tune_settings(site.store, questions, Trial([40, 300], [0], [300]))
    live, large, *_ = found["results"]

    assert (live["chunk_size"], live["chunks"]) == (40, site.chunks().height)
    assert live["tokens"] == site.chunks()["token_count"].sum()
    assert live["recall"] < 0.4 and large["recall"] == 1
    assert found["recommended"] == {"chunk_size": 300, "chunk_overlap": 0}
    assert {file: file.stat().st_mtime_ns for file in site.lake.rglob("*")} == before


def test_equal_recall_is_no_clear_difference(asked):
    site, _ = asked
    rows = [{"question": f"vessel{n}", "document": f"{n}.txt"} for n in range(24)]
    found = tune_settings(site.store, questions_in(site.home, rows), Trial([300], [0], [300]))
    assert [row["recall"] for row in found["results"]] == [1] * 5
    assert (found["verdict"], found["recommended"]) == ("no_clear_difference", None)


def test_live_settings_that_beat_all_others_are_kept(asked):
    site, questions = asked
    assert tune_settings(site.store, questions, Trial([12], [0], [300]))["verdict"] == "keep"


def test_no_line_is_needed_where_questions_name_their_document(site):
    for number in range(24):
        site.write(f"vessel{number}.md", f"The crane lifts timber at berth {number + 100} today.")
    site.run()
    rows = [{"question": f"crane of vessel{n}", "document": f"vessel{n}.md"} for n in range(24)]
    found = tune_settings(site.store, questions_in(site.home, rows), Trial([400], ["15%"], [30]))
    assert (found["results"][0]["recall"], found["recommended"]) == (1, None)


def test_a_table_row_is_found_as_the_page_has_it_and_one_to_a_chunk_is_recommended(site):
    table = [(f"vessel{n}", f"Port {n}", f"cargo{n}") for n in range(60)]
    site.write("ships.csv", "Ship,Harbour,Load\n" + "\n".join(map(",".join, table)))
    site.run()
    rows = [{"question": row[0], "passage": " ".join(row)} for row in table]
    found = tune_settings(site.store, questions_in(site.home, rows), Trial([400], ["15%"], [40]))
    assert found["questions"] == 60 and found["recommended"]["table_rows"] == 1
    assert found["results"][-1]["recall"] == 1


def test_a_few_questions_recommend_nothing_and_a_sample_keeps_their_answers(asked):
    site, questions = asked
    found = tune_settings(site.store, questions[:3], Trial([300], [0], [300], sample_mb=0))
    assert (found["verdict"], found["recommended"]) == ("too_few_questions", None)
    assert (found["documents"], found["documents_left_out"]) == (3, 21)
    assert found["results"][1]["recall"] == 1


def test_questions_about_other_documents_are_refused(asked):
    site, _ = asked
    questions = questions_in(site.home, [{"question": "Why?", "document": "other.md"}])
    with pytest.raises(ConfigurationError, match="answers none of the questions"):
        tune_settings(site.store, questions, Trial([300], [0], [300]))


def test_a_model_without_the_extra_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ConfigurationError, match="embeddings extra"):
        open_embedder(identify("any"))


@pytest.mark.xdist_group("model")
def test_a_model_finds_an_answer_that_shares_no_word_with_its_question(site):
    site.write("pets.txt", "Dogs and cats may travel on the upper deck.")
    site.write("money.txt", "Invoices fall due after thirty days.")
    site.run()
    questions = questions_in(site.home, [{"question": "bringing my puppy", "document": "pets.txt"}])

    def recall(**model):
        trial = Trial([400], [0], [5], **model)
        return tune_settings(site.store, questions, trial)["results"][0]["recall"]

    assert recall() == 0
    assert recall(model="sentence-transformers/all-MiniLM-L6-v2") == 1
