import polars as pl
import pytest

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.reporting.questions import locate, read_questions


def read(tmp_path, content):
    (file := tmp_path / "questions").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return read_questions(file)


@pytest.mark.parametrize(
    "content",
    [
        '\n{"question": "Où, là?", "passage": "At the north gate.", "document": "a.md"}\n\n',
        '[{"question": "Où, là?", "quotes": ["at the north gate"], "document": "a.md"}]',
        'question,passage,document\n"Où, là?","At the\nnorth gate.",a.md\n,,\n',
        ' \nquestion, passage, document\n   \n"Où, là?", "At the north gate.", a.md\n , ,\n',
        "sep=|\r\nquestion|passage|document\r\nOù, là?|At the north gate.|a.md",
        "Question;Passage;Document\r\nOù, là?;At the north gate.;a.md\r\n".encode("utf-8-sig"),
        "question\tpassage\tdocument\nOù, là?\tAt the north gate.\ta.md".encode("utf-16"),
    ],
)
def test_questions_are_read_as_people_save_them(tmp_path, content):
    (question,) = read(tmp_path, content)
    assert (question.text, question.document) == ("Où, là?", "a.md")
    assert question.phrases == {" at the north ", " the north gate "}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no questions"),
        ('{"question": "a", "document": "b"}\n{"question": ', "line 2, is not JSON"),
        ('{"question": "Why?"}', "line 1, is no question"),
        ('{"question": "Why?", "passage": 7}', "line 1, is no question"),
        ("sep=,\n\nquestion,document\n \nWhy?", "line 5, is no question"),
        ("query,file\nWhy?,a.md", "line 2, is no question"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(ConfigurationError, match=message):
        read(tmp_path, content)


def test_answers_are_located_or_the_question_is_left_out(tmp_path):
    questions = read(
        tmp_path,
        "question,passage,document\n"
        "a,The **gate** opens at six on weekdais,\n"
        "b,,rates.md\n"
        "c,The gate opens at six,rates.md\n"
        "d,,missing.md\n"
        "e,Nobody ever wrote this,\n",
    )
    entries = pl.DataFrame({"source_path": ["gate.md", "sales/rates.md"], "text_key": ["g", "r"]})
    texts = {"g": "The gate opens at six on weekdays.", "r": "Rates rise in May."}
    located, left_out = locate(questions, entries, texts.items())
    assert [(q.text, q.sources) for q in located] == [("a", {"g"}), ("b", {"r"})]
    assert len(located[0].phrases) == 4
    assert left_out == [
        {"line": 4, "reason": "Its passage is not in its document."},
        {"line": 5, "reason": "Its document is not in the lake."},
        {"line": 6, "reason": "Its passage is not in the lake."},
    ]
