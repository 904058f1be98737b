from itertools import pairwise

import pytest

from cenote_pipeline.chunking import boundaries


def pieces(find, text):
    return [text[a:b].strip() for a, b in pairwise([0, *find(text, 0, len(text)), len(text)])]


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Moss met Mrs. Reed at 7.30 a.m. on the quay.¦ It cost $3.50, i.e. too much.",
        "See Fig. 3 and No. 12 in Smith et al. (2003).¦ J. R. Moss says no.¦ So be it.",
        'He asked, "Is it late?" and left.¦ "It is."¦ Run!¦ Why?¦ (It rains.)¦ Oh.',
        "Ropes, nets, etc. are sold by Acme Inc. in the U.S. and abroad.¦ This is stop 12.¦ Next.",
        "sales rose in 2008.¦ costs fell.¦ see example.org/a.html for more",
        "1. Moor the boat.¦\n  2. Pay the fee.",
        "It was fine.[12]¦ Then it rained.",
        "Am 3. Mai fährt sie z. B. früher.¦ Dann bzw. danach nicht.",
        "船到了。¦他说：「快走！」¦为什么？¦不知道",
        "船が着いた。¦本当ですか？¦はい。",
        "وصلت السفينة.¦ هل أنت جاهز؟¦ نعم.",
        "नाव आ गई।¦ क्या तुम तैयार हो?¦ हाँ।",
        "Το πλοίο έφτασε.¦ Είσαι έτοιμος;¦ Ναι.¦ In English; no.",
    ],
)
def test_sentences_end_at_the_marks(marked):
    expected = [piece.strip() for piece in marked.split("¦")]
    assert pieces(boundaries.sentences, marked.replace("¦", "")) == expected


def test_a_number_with_a_comma_is_no_clause():
    assert pieces(boundaries.clauses, "1,000 boats, 2 quays; 一，二") == [
        "1,000 boats,", "2 quays;", "一，", "二",
    ]  # fmt: skip


def test_graphemes_keep_their_marks_and_joiners():
    graphemes = ["👩🏽‍🚒", "🇩🇪", "🇫🇷", "e\u0301", "น้ำ", "한"]
    assert pieces(boundaries.graphemes, "".join(graphemes)) == graphemes


def test_trimming_keeps_the_indentation_of_a_line():
    text = "if a:\n\n    b = 1 \n"
    assert text[slice(*boundaries.trim(text, 5, len(text)))] == "    b = 1"
    assert text[slice(*boundaries.trim(text, 12, len(text)))] == "= 1"
