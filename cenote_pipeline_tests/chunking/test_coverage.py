from cenote_pipeline.chunking.coverage import lost_spans
from cenote_pipeline.document.model import Candidate

TEXT = "One two.\n\nThree four.\n\nFive.\n"


def holding(start, end, content=None):
    return Candidate(content or f"Path\n\n{TEXT[start:end]}", start, end, 1)


def test_overlapping_candidates_in_any_order_lose_nothing():
    assert lost_spans(TEXT, [holding(23, 28), holding(0, 15), holding(4, 21)]) == []


def test_gaps_are_reported_without_their_white_space():
    assert lost_spans(TEXT, [holding(10, 21)]) == [(0, 8), (23, 28)]


def test_offsets_that_the_content_does_not_bear_out_cover_nothing():
    assert lost_spans(TEXT, [holding(0, 21, "One two."), holding(23, 28)]) == [(0, 21)]
