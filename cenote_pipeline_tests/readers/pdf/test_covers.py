"""Words that a line, a picture or a viewer's tool hides are left out. A scan keeps its text."""

import pytest

from cenote_pipeline_tests.readers.pdf.printing import read, removed, stream
from cenote_pipeline_tests.readers.pdf.test_appearance import BELOW, SHOWN, page

BOX = "/Rect[70 596 160 612]"
LINES = "/QuadPoints[70 612 160 612 70 596 160 596]"
WHITE, BLACK, CHEQUERED = "ffffffff", "00000000", "00ffff00"


def picture(shades, place="90 0 0 16 70 596"):
    return f"q {place} cm BI /W 2 /H 2 /BPC 8 /CS /G /F /AHx ID {shades}> EI Q"


def commented(entries, drawn="", text=BELOW):
    look = "/AP<</N 9 0 R>>" if drawn else ""
    more = [stream(drawn, "/Subtype/Form/BBox[70 596 160 612]")]
    return page(f"{SHOWN} {text}", entries=f"/Annots[<<{entries}{BOX}{look}>>]", more=more)


SCAN = picture("e0fff0d0", "600 0 0 800 0 0")
HIDDEN = {
    "black box": commented("/Subtype/Square/IC[0 0 0]"),
    "white stamp": commented("/Subtype/Stamp", "1 g 70 596 90 16 re f"),
    "ink": commented("/Subtype/Ink/C[0 0 0]/BS<</W 14>>/InkList[[70 604 160 604]]"),
    "black highlight": commented(f"/Subtype/Highlight/C[0 0 0]{LINES}"),
    "marked for redaction": commented(f"/Subtype/Redact{LINES}", "1 0 0 RG 70 596 90 16 re S"),
    "box on a scan": commented("/Subtype/Square/IC[0 0 0]", text=f"{BELOW} {SCAN}"),
    "marker": page(f"{SHOWN} {BELOW} 14 w 70 604 m 160 604 l S"),
    "narrow marker": page(f"{SHOWN} {BELOW} 8 0 0 8 0 0 cm 1 w 8 75.4 m 20 75.4 l S"),
    "on a marker": page(f"{SHOWN} 14 w 70 604 m 160 604 l S {BELOW}"),
    "near black on black": page(f"{SHOWN} 60 590 200 30 re f 0.13 g {BELOW}"),
    "white picture": page(f"{SHOWN} {BELOW} {picture(WHITE)}"),
    "large white picture": page(f"{SHOWN} {BELOW} {picture(WHITE, '600 0 0 650 0 0')}"),
    "sticker": page(f"{SHOWN} {BELOW} {picture(CHEQUERED)}"),
    "on a black picture": page(f"{SHOWN} {picture(BLACK)} {BELOW}"),
    "off the page": page(f"{SHOWN} 1 0 0 1 700 0 cm {BELOW}"),
}
VISIBLE = {
    "frame": commented("/Subtype/Square/C[1 0 0]"),
    "yellow highlight": commented(f"/Subtype/Highlight{LINES}", "1 1 0 rg 70 596 90 16 re f"),
    "box that is switched off": commented("/Subtype/Square/IC[0 0 0]/F 2"),
    "note": commented("/Subtype/Text", "1 1 0 rg 70 596 90 16 re f"),
    "thick frame": page(f"{SHOWN} {BELOW} 6 w 50 580 220 50 re S"),
    "under a scan": page(f"{SHOWN} {BELOW} {SCAN}"),
    "without ink on a scan": page(f"{SHOWN} {SCAN} 3 Tr {BELOW}"),
    "on a white picture": page(f"{SHOWN} {picture(WHITE)} {BELOW}"),
}


@pytest.mark.parametrize("how", HIDDEN)
def test_covered_words_are_left_out_and_their_record_does_not_quote_them(how):
    document = read(HIDDEN[how])
    assert document.content == "Dues are ten pounds"
    assert removed(document) == ["Hidden text: 3 words"]


@pytest.mark.parametrize("how", VISIBLE)
def test_words_that_show_or_stand_for_a_scan_stay(how):
    assert read(VISIBLE[how]).content == "Dues are ten pounds\n\nOld secret rate"


@pytest.mark.parametrize(
    ("text", "width", "expected"),
    [
        ("Marrowby, the pilot", 52, ", the pilot"),
        ("12345678 is the card", 26.5, "…5678 is the card"),
    ],
)
def test_of_a_word_that_is_partly_covered_only_the_rest_is_read(text, width, expected):
    data = page(f"BT /F 12 Tf 72 600 Td ({text}) Tj ET 72 596 {width} 16 re f")
    assert read(data).content == expected
