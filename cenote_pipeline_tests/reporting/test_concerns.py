from cenote_pipeline.lake.schemas import QUALITY, frame_of
from cenote_pipeline.reporting.concerns import most_in_need

SOUND = {"status": "ready", "content_type": "markdown", "chunks": 10, "characters": 9000}
SOUND |= {"stale": False, "duplicates": 0, "rejected": 0, **dict.fromkeys(QUALITY, 0)}


def concerns(**documents):
    rows = [SOUND | {"source_path": name} | own for name, own in documents.items()]
    return {r["source_path"]: r["why"] for r in most_in_need(frame_of(rows, "documents").lazy())}


def test_failures_come_first_then_lost_text_then_bad_cuts():
    found = concerns(
        cut={"chunks_cut_in_sentence": 5, "chunks_very_small": 1},
        fine={},
        lost={"chunks": 5, "rejected": 5},
        old={"status": "failed", "error_code": "encrypted", "stale": True},
    )
    assert list(found.items()) == [
        ("old", "Failed (encrypted), so its last good text is live"),
        ("lost", "5 of 10 chunks rejected"),
        ("cut", "5 of 10 chunks cut inside a sentence; 1 of 10 chunks very small"),
    ]


def test_a_short_note_and_source_code_are_no_concern():
    note = {"chunks": 1, "chunks_very_small": 1, "chunks_without_heading": 1}
    assert concerns(note=note, code={"content_type": "code", "chunks_without_heading": 10}) == {}


def test_a_pdf_of_nearly_empty_pages_is_one():
    assert concerns(a={"content_type": "pdf", "pages": 400}) == {
        "a": "hardly any text on its pages"
    }


def test_only_the_worst_ten_are_named():
    found = concerns(**{f"d{n}": {"chunks": 20, "chunks_doubtful_ocr": n} for n in range(15)})
    assert list(found) == [f"d{n}" for n in range(14, 4, -1)]
