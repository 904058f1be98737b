"""Each figure against a value that is worked out here, from the texts and with plain Python."""

from statistics import mean, median

import pytest

from cenote_pipeline import token_count
from cenote_pipeline.errors import RefusedError
from cenote_pipeline.pipeline.revisions.rollback import roll_back
from cenote_pipeline.reporting.figures import gather_figures
from cenote_pipeline_tests.sites import Site, prose

NOTES = {
    "tiny.txt": "Gate four is closed today.",
    "short.txt": "The pilot boards at the outer buoy, and the tug waits for him there. " * 3,
    "long.txt": "Every container is weighed on the quay before the crane may lift it. " * 9,
}
TEXTS = [text.strip() for text in NOTES.values()]
SIZES = [token_count(text) for text in TEXTS]


def figures_of(site, runs=10):
    return gather_figures(site.store, site.store.live(), runs)


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    """Three one-chunk notes, a copy, a damaged file and a blank one."""
    site = Site(tmp_path_factory.mktemp("figures"))
    extras = {"z-copy.txt": NOTES["long.txt"], "bad.pdf": "%PDF-1.4 cut", "blank.txt": " "}
    for name, text in (NOTES | extras).items():
        site.write(name, text)
    site.run()
    return figures_of(site)


def test_documents_are_counted_by_status_and_failures_by_reason(notes):
    assert [notes[f"documents_{status}"] for status in ("ready", "failed", "skipped")] == [4, 1, 1]
    assert notes["failures_by_code"] == [{"error_code": "corrupt", "count": 1}]


def test_a_duplicate_is_neither_a_chunk_nor_to_be_embedded(notes):
    assert (notes["chunks"], notes["duplicates"]) == (3, 1)
    assert notes["rejections_by_reason"] == [{"reason": "duplicate", "count": 1}]
    assert notes["tokens"] == notes["tokens_to_embed"] == sum(SIZES)


@pytest.mark.parametrize(
    ("name", "figure"), [("average", mean), ("median", median), ("largest", max)]
)
def test_sizes_are_those_of_the_texts(notes, name, figure):
    assert notes[f"{name}_tokens"] == pytest.approx(figure(SIZES))
    assert notes[f"{name}_characters"] == pytest.approx(figure(map(len, TEXTS)))


def test_quality_shares_are_of_the_live_chunks(notes):
    assert SIZES[0] < 40 <= SIZES[1]
    assert notes["shares"] == {
        "chunks_cut_in_sentence": 0,
        "chunks_without_heading": 1,
        "chunks_very_small": pytest.approx(1 / 3),
        "chunks_doubtful_ocr": 0,
    }


def test_only_the_damaged_file_needs_a_look(notes):
    (row,) = notes["needs_a_look"]
    assert (row["source_path"], row["why"]) == ("bad.pdf", "Failed (corrupt)")
    assert row["cause"].startswith("The PDF is damaged")


def test_the_histogram_has_each_chunk_in_its_bar_up_to_an_odd_size(site):
    site.write("endless.txt", " ".join(f"word{number}" for number in range(300)))
    site.write("guide.md", prose(1))
    site.run(chunk_size=47, chunk_overlap=0)
    figures, sizes = figures_of(site), [token_count(text) for text in site.chunks()["content"]]

    bars = figures["histogram"]
    assert [n for bar in bars for n in range(bar["from"], bar["to"] + 1)] == list(range(1, 48))
    for bar in bars:
        assert bar["chunks"] == sum(bar["from"] <= size <= bar["to"] for size in sizes)
    # The endless line has no full stop, so all its chunks but the last end inside a sentence.
    cut = site.chunks("endless.txt").height - 1
    assert figures["shares"]["chunks_cut_in_sentence"] == pytest.approx(cut / len(sizes))


def test_pages_and_doubtful_ocr_follow_the_documents_pages(site):
    (site.home / "scanned.py").write_text(
        "from dataclasses import replace\n"
        "from cenote_pipeline.document.model import Page\n"
        "def scan(document):\n"
        "    second = document.content.find('Part 2')\n"
        "    return replace(document, pages=(Page(1, 0, 0.95), Page(2, second, 0.6)))\n"
        "scan.version = 1\n"
    )
    site.configure(plugins={"steps": ["scanned:scan"]})
    site.write("scan.md", prose(1, sections=3))
    site.run()
    figures = figures_of(site)
    assert (figures["pages"], figures["chunks"]) == (2, 3)
    assert figures["shares"]["chunks_doubtful_ocr"] == pytest.approx(2 / 3)


def test_runs_are_counted_and_averaged_with_the_refused_ones(site):
    file = site.write("a.md", prose(1))
    site.run()
    site.run()
    file.unlink()
    with pytest.raises(RefusedError):
        site.run()
    figures = figures_of(site, runs=2)
    assert figures["run_count"] == 3
    assert [run["outcome"] for run in figures["runs"]] == ["unchanged", "refused"]
    durations = site.table("statistics")["duration_ms"].to_list()
    assert figures["average_duration_ms"] == pytest.approx(sum(durations) / 3)
    assert (figures["chunks"], figures["tokens_to_embed"]) == (3, 0)


def test_after_a_rollback_the_figures_are_not_those_of_the_last_run(site):
    site.write("a.txt", TEXTS[1])
    site.run()
    site.write("a.txt", TEXTS[2])
    site.run()
    site.revise(roll_back, 1)
    figures = figures_of(site)
    assert (figures["version"], figures["tokens"], figures["tokens_to_embed"]) == (
        3,
        SIZES[1],
        SIZES[1],
    )


def test_tables_in_doubt_are_counted_and_their_documents_named(site):
    bare = "<table><tr><td>1<td>2<td>3<tr><td>4<td><td>6</table>"
    site.write("bare.html", f"<h1>Tides</h1>{bare}{bare}")
    site.write("named.csv", "Port,Fee,Tax\nOban,4,1\n")
    site.run()
    assert site.table("documents").sort("source_path")["tables_in_doubt"].to_list() == [2, 0]
    assert site.table("statistics")["tables_in_doubt"].to_list() == [2]
    [concern] = gather_figures(site.store, site.store.live(), 1)["needs_a_look"]
    assert (concern["source_path"], concern["why"]) == (
        "bare.html",
        "2 tables in doubt, without labels",
    )
