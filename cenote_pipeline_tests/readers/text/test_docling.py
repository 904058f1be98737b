import json

from cenote_pipeline_tests.readers.named import error_code, read
from cenote_pipeline_tests.readers.office.files import lines, removed


def reference(name):
    return {"$ref": name}


def node(name, label, text="", page=1, **more):
    return {"self_ref": name, "label": label, "text": text, "prov": [{"page_no": page}], **more}


def cell(row, column, text, **more):
    return {"start_row_offset_idx": row, "start_col_offset_idx": column, "text": text, **more}


def exported():
    head = {"column_header": True}
    cells = [
        *(cell(0, 0, "Quay", row_span=2, **head), cell(0, 1, "Fee", col_span=2, **head)),
        *(cell(1, 1, "Day", **head), cell(1, 2, "Night", **head)),
        *(cell(2, 0, "North"), cell(2, 2, "55"), cell(3, 0, "South"), cell(3, 1, "25")),
    ]
    caption = [reference("caption")]
    table = node(
        "table", "table", page=2, data={"table_cells": cells}, captions=caption, children=caption
    )
    texts = [
        node("margin", "page_header", "Port office", content_layer="furniture"),
        node("title", "title", "Harbour guide"),
        node("fees", "section_header", "Fees", level=1, children=[reference("list")]),
        node("item", "list_item", "Call the pilot.", marker="a)", children=[reference("list")]),
        node("caption", "caption", "Table 1: Fees by quay", page=2),
    ]
    return json.dumps(
        {
            "schema_name": "DoclingDocument",
            "body": node(
                "body", "", children=[*map(reference, ["margin", "title", "fees", "table"])]
            ),
            "groups": [node("list", "list", children=[reference("item")])],
            "texts": texts,
            "tables": [table],
            "pages": {"1": {}, "2": {}},
        }
    )


def test_headings_tables_and_pages_are_doclings():
    document = read("guide.json", exported())
    assert lines(document) == [
        *("# Harbour guide", "## Fees", "a) Call the pilot."),
        *("Table 1: Fees by quay", "Quay: North | Fee / Night: 55", "Quay: South | Fee / Day: 25"),
    ]
    assert document.page_at(document.content.index("North")).number == 2
    assert (document.title, removed(document)) == ("Harbour guide", ["Port office"])


def test_the_order_of_the_keys_does_not_matter():
    assert (
        read("a.json", json.dumps(json.loads(exported()), sort_keys=True)).content_type == "docling"
    )


def test_a_broken_or_long_file_says_so():
    assert error_code("a.json", exported()[:-5]) == "corrupt"
    assert error_code("a.json", exported(), max_pages=1) == "max_pages"


def test_comments_and_invisible_parts_are_left_out_and_a_speakers_notes_are_not():
    def group(name, label, layer):
        return node(name, label, content_layer=layer, children=[reference(f"in {name}")])

    file = {
        "schema_name": "DoclingDocument",
        "body": node("body", "", children=[*map(reference, ["said", "review", "sheet"])]),
        "groups": [
            group("review", "comment_section", "notes"),
            group("sheet", "sheet", "invisible"),
        ],
        "texts": [
            node("said", "text", "Mention the tide.", content_layer="notes"),
            node("in review", "text", "Too long?", content_layer="notes"),
            node("in sheet", "text", "Pay of pilots", content_layer="invisible"),
        ],
    }
    document = read("a.json", json.dumps(file))
    assert document.content == "Mention the tide."
    assert [r.text for r in document.removed] == ["Too long?", "Hidden text: 3 words"]
