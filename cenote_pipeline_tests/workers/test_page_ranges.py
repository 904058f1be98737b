"""A slow PDF or scan is read by several workers, and comes out as it does from one."""

from io import BytesIO

import pytest

from cenote_pipeline.errors import ReadError
from cenote_pipeline.pipeline.expansion import feeding
from cenote_pipeline.pipeline.expansion.shared_file import SharedFile
from cenote_pipeline.workers.page_ranges import Begun, Finish, Pace, Pages
from cenote_pipeline_tests.readers.pdf.printing import needs_tesseract, printed, scanned
from cenote_pipeline_tests.sites import Site, prose


def page(number):
    def draw(sheet):
        sheet.put(72, 40, "Harbour Rules, second edition")
        sheet.heading(f"{number} Berth {number}")
        sheet.paragraph(prose(number, 1).split("\n\n")[1])
        sheet.put(300, 770, str(number))

    return draw


def tiff(count):
    first, *others = (scanned(page(number)) for number in range(1, count + 1))
    first.save(out := BytesIO(), "TIFF", save_all=True, append_images=others, dpi=(200, 200))
    return out.getvalue()


@pytest.fixture
def ranges(monkeypatch):
    """Every file counts as slow. This gives the ranges that came back from the workers."""
    received, receive = [], SharedFile.receive
    monkeypatch.setattr(feeding, "PACE", Pace(0, 0))
    monkeypatch.setattr("cenote_pipeline.pipeline.expansion.shared_file._SHORTEST_RANGE_SECONDS", 0)
    monkeypatch.setattr(
        SharedFile, "receive", lambda *given: received.append(given[1]) or receive(*given)
    )
    return received


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("rules.pdf", lambda: printed(*map(page, range(1, 13)), lambda sheet: None)),
        pytest.param("rules.tiff", lambda: tiff(3), marks=needs_tesseract),
    ],
    ids=["pdf", "scan"],
)
def test_two_workers_give_the_chunks_of_one(tmp_path, ranges, name, make):
    alone, shared, data = Site(tmp_path / "alone"), Site(tmp_path / "shared"), make()
    for site, workers in [(alone, 1), (shared, 2)]:
        assert not ranges
        site.write(name, data)
        site.run(workers=workers)
    assert len(ranges) > 1
    assert shared.chunks().equals(alone.chunks())
    assert "second edition" not in "".join(shared.chunks()["content"])


def test_a_page_that_fails_costs_its_file_and_no_other(site, ranges):
    def huge(sheet):
        sheet.picture(scanned(dpi=300))

    site.write("rules.pdf", printed(*map(page, range(1, 6)), huge))
    site.write("good.pdf", printed(*map(page, range(1, 6))))
    site.run(workers=2, max_image_megapixels=1)
    assert range(6, 7) in ranges
    assert site.document("rules.pdf")["error_code"] == "max_image_megapixels"
    assert site.document("good.pdf")["status"] == "ready"


def test_the_time_limit_holds_for_all_ranges_together():
    def outcome(max_seconds):
        file = SharedFile(Begun((b"", "pdf"), 9, Pages(range(1, 2), b"", 1)), max_seconds)
        results = [
            file.receive(step.numbers, Pages(step.numbers, b"", len(step.numbers)))
            for step in file.ranges(workers=2)
        ]
        assert not any(results[:-1])
        return results[-1]

    assert isinstance(whole := outcome(9), Finish)
    assert [number for pages in whole.ranges for number in pages.numbers] == [*range(1, 10)]
    assert isinstance(error := outcome(5), ReadError) and error.code == "max_seconds"
