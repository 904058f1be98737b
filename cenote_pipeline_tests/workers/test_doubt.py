from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.encoding import encode_document
from cenote_pipeline.settings import Settings
from cenote_pipeline.workers.plugins import Plugins
from cenote_pipeline.workers.tasks import CandidateRow, chunk_document

TEXT = "The pilot boards each ship at the outer buoy and stays on the bridge. " * 20


def test_only_the_rows_of_a_page_that_fell_back_are_in_doubt():
    builder = DocumentBuilder()
    for number in (1, 2):
        builder.page(number, in_doubt=number == 2)
        builder.heading(f"Quay {number}", 1)
        builder.paragraph(TEXT)
    text = encode_document(builder.build("pdf")), None
    rows = [CandidateRow(*row) for row in chunk_document(Settings(), Plugins(), text)[0]]
    assert {(row.page_end, row.doubt) for row in rows} == {(1, None), (2, "page")}
