import json

import pytest

from cenote_pipeline import Settings
from cenote_pipeline.chunking import cut
from cenote_pipeline_tests.readers.named import error_code, read
from cenote_pipeline_tests.readers.office.files import lines, removed

SAYING = "The ferry leaves the north pier at seven each day."


def test_keys_are_labels_and_values_are_as_a_person_would_type_them():
    by = '{"tags": ["a", "b"], "ok": true, "gone": null}'
    text = rf'[{{"id": 7, "body": "{SAYING}\n\nCaf\u00e9 \ud800", "fare": 1.50, "by": {by}}}]'
    assert lines(read("a.json", text)) == [
        "## id: 7",
        f"body: {SAYING}",
        "Café \ufffd\nfare: 1.50\nby / tags: a, b\nby / ok: true",
    ]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "wrapped.json", "export"])
def test_each_small_record_is_one_chunk_whatever_stands_before_it(name):
    def chunks(numbers):
        records = [{"text": f"{SAYING} Trip {n}.", "quay": f"Q{n}"} for n in numbers]
        text = json.dumps({"trips": records} if name == "wrapped.json" else records)
        text = "\n".join(map(json.dumps, records)) if name == "a.jsonl" else text
        return [chunk.content for chunk in cut(read(name, text), Settings())]

    assert [f"Trip {n}.\nquay: Q{n}" in text for n, text in enumerate(chunks(range(30)))] == [
        True
    ] * 30
    assert chunks(range(30))[1:] == chunks(range(1, 30))


def test_an_export_with_short_messages_among_many_fields_is_text():
    message = {
        "ts": "1709.2",
        "client_msg_id": "4f" * 30,
        "avatar": "https://a.example/" + "b" * 90,
    }
    document = read(
        "a.json", json.dumps([message | {"text": SAYING}, message | {"text": "Thanks"}])
    )
    assert (document.content_type, document.title) == ("json", None)


def test_comments_and_a_last_comma_are_forgiven():
    text = f'[\n// Checked in May.\n{{"text": "{SAYING} // ,]", /* old */ "quay": 4,}},\n]'
    assert lines(read("a.json", text)) == ["## Record", f"text: {SAYING} // ,]\nquay: 4"]


def test_a_broken_line_is_kept_as_typed():
    line = json.dumps({"text": SAYING})
    assert lines(read("a.jsonl", f'{line}\n{{"text": "cut\n{line}'))[2:4] == [
        "## Record",
        '{"text": "cut',
    ]


def test_vectors_and_encoded_files_are_recorded_and_left_out():
    document = read("a.json", json.dumps([{"text": SAYING, "v": [0.5] * 384, "png": "QUJD" * 900}]))
    assert removed(document) == ["v: [384 numbers]", "png: [3600 encoded characters]"]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"name": "ferry", "version": "1.0", "description": SAYING}),
        json.dumps({"$schema": "x", "description": SAYING}),
        json.dumps({"port": 80, "run": "ferry --port 80 --log /var/log -v -x"}),
        json.dumps({"rules": [{"if": "x" * 200, "rules": [{"error": SAYING}]}] * 3}),
        json.dumps([{"x": 1, "y": 2}] * 9),
        f'{{"note": "{SAYING}"',
    ],
)
def test_configuration_data_and_broken_json_stay_code(text):
    document = read("a.json", text)
    assert (document.content_type, document.content) == ("code", text)


def test_deep_nesting_names_the_limit():
    assert error_code("a.json", '{"a":' * 300 + f'"{SAYING}"' + "}" * 300) == "max_depth"
