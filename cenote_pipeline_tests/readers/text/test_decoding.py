import random

import pytest

from cenote_pipeline.readers.text.decoding import decode

GERMAN = "Die Fähre fährt täglich außer an Feiertagen über den Fluß.\n"
RUSSIAN = "Паром отправляется каждый день в семь часов утра от северной пристани.\n"
CHINESE = "渡轮每天早上七点从北码头出发，请旅客提前一天到售票窗口预约。"
JAPANESE = "フェリーは毎朝七時に北の桟橋から出発します。前日までに予約してください。"


@pytest.mark.parametrize("text", [GERMAN, RUSSIAN, CHINESE, "เรือออกทุกวันเวลาเจ็ดโมง", "Hi"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]
)
def test_unicode_is_read_with_and_without_a_mark(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (GERMAN, "cp1252"),
        (GERMAN, "cp850"),
        ("It’s £5 at 20°C", "cp1252"),
        ("Smørrebrød på Ærø", "cp1252"),
        ("Prom odpływa codziennie o siódmej z północnej części portu.", "cp1250"),
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8-r"),
        (CHINESE, "gbk"),
        (JAPANESE, "cp932"),
        (JAPANESE, "euc_jp"),
        (JAPANESE, "iso2022_jp"),
        ("여객선은 매일 아침 일곱 시에 북쪽 부두에서 출발합니다.", "cp949"),
    ],
)
def test_legacy_code_pages_are_recognized(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_letters_far_into_a_file_still_settle_its_encoding():
    text = "0,1,2,3\n" * 50_000 + RUSSIAN
    assert decode(text.encode("cp1251")) == text


@pytest.mark.parametrize(
    ("declared", "text", "encoding"),
    [
        ("windows-1250", "Dvořák", "cp1250"),
        ("iso-8859-1", "“Fähre”", "cp1252"),
        ("iso-8859-8-i", "נמל", "iso8859-8"),
        ("iso-8859-1", GERMAN, "utf-8"),
        ("utf-8", GERMAN, "cp1252"),
        ("nonsense", GERMAN, "cp1252"),
    ],
)
def test_a_declared_charset_counts_unless_the_bytes_contradict_it(declared, text, encoding):
    page = f'<meta charset="{declared}"><p>{text}'
    assert decode(page.encode(encoding)) == page


def test_a_few_bad_bytes_do_not_spoil_utf8():
    assert decode(RUSSIAN.encode()[:9]) == "Паро"
    assert decode(GERMAN.encode() + b"it\x92s") == GERMAN + "it’s"


def test_a_stray_zero_byte_does_not_make_text_binary():
    assert decode(b"The ferry leaves\0 at seven.") == "The ferry leaves\0 at seven."


@pytest.mark.parametrize(
    "data",
    [random.Random(0).randbytes(2000), bytes(500), bytes(range(256)) * 4, b"\0\1\2\3" * 50],
    ids=["random", "zeros", "ramp", "controls"],
)
def test_binary_data_is_no_text(data):
    assert decode(data) is None


@pytest.mark.parametrize("text", ["Größe: 5 m², Müller", "Blåbær på øya", "½ cup, 5 µm, naïve"])
def test_a_few_western_letters_do_not_turn_into_another_alphabet(text):
    assert decode(text.encode("cp1252")) == text
