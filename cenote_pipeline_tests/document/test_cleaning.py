import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cenote_pipeline.document.cleaning import clean_text


@pytest.mark.parametrize(
    ("dirty", "clean"),
    [
        ("a\r\nb\rc\r\r\nd\u2028e\x85f", "a\nb\nc\nd\ne\nf"),
        ("page one\x0cpage two", "page one\n\npage two"),
        ("cafe\u0301", "café"),
        ("\ufeffof\ufb01ce", "office"),
        ("har\xadbour, har\xad\nbour, har\u200bbour", "harbour, harbour, harbour"),
        ("10\xa0kg", "10 kg"),
        ("stray\x00 \x07bell", "stray bell"),
        ("\x1b[31mfailed\x1b[0m", "failed"),
        ("N\x08NA\x08AME", "NAME"),
        ("half \ud83d, whole \ud83d\ude00", "half \ufffd, whole 😀"),
        ("itâ€™s a cafÃ©\nand a café", "it’s a café\nand a café"),
        ("it\x92s", "it’s"),
        ("\ufedf\ufe8e", "لا"),
    ],
)
def test_debris_is_repaired(dirty, clean):
    assert clean_text(dirty) == clean


@pytest.mark.parametrize(
    "text",
    ["12 m² ½ ①", "👩\u200d🔬", "می\u200cخواهم", "ภาษา\u200bไทย", "“IRMÃ” NÃO", "a\n\tb", "Ａ　Ｂ"],
)
def test_characters_with_a_meaning_stay(text):
    assert clean_text(text) == text


def test_a_line_full_of_controls_stays_recognizable_as_noise():
    assert clean_text("fine\n\x01\x02a\x03\x04\x05") == "fine\n\ufffd\ufffda\ufffd\ufffd\ufffd"


def test_a_long_text_is_normalized_throughout():
    text = "Việt が 한국어 é. " * 500
    assert clean_text(unicodedata.normalize("NFD", text)) == text


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(max_codepoint=0x2FF) | st.characters(exclude_categories=())))
def test_any_string_comes_out_in_nfc_without_controls_or_surrogates(text):
    cleaned = clean_text(text)
    assert unicodedata.is_normalized("NFC", cleaned)
    assert all(c in "\n\t" or unicodedata.category(c) not in ("Cc", "Cs") for c in cleaned)
