import pytest

from cenote_pipeline.readers.text.parsing import parse_text

TEXT = "The ferry leaves the north quay at seven and is back before noon."


def headings(*parts):
    document = parse_text("\n\n".join(TEXT if part is ... else part for part in parts), "plain")
    blocks = [block for block in document.blocks if block.kind == "heading"]
    return [f"{block.level} {document.content[block.start : block.end]}" for block in blocks]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        (["# Guide", "### Dogs ###"], ["1 Guide", "3 Dogs"]),
        (
            ["Guide\n=====", "Fares\n---", "Dogs\n~~~~", "Times\n-----"],
            ["1 Guide", "2 Fares", "3 Dogs", "2 Times"],
        ),
        (["=======\n Guide\n=======", "Fares\n====="], ["1 Guide", "2 Fares"]),
        (["==Fares==", "=== Dogs ===", " = = Times = = "], ["2 Fares", "3 Dogs", "2 Times"]),
        (
            ["1. Scope", "1.1 Terms", "1.1.1 Days", "2. Fees"],
            ["1 1. Scope", "2 1.1 Terms", "3 1.1.1 Days", "1 2. Fees"],
        ),
        (["  0. Terms.", "  1. Use of the Quay."], ["1 0. Terms.", "1 1. Use of the Quay."]),
        (["1 Scope", "3 Fees"], ["1 1 Scope", "1 3 Fees"]),
        (["I. Scope", "II. Fees"], ["1 I. Scope", "1 II. Fees"]),
        (["SECTION 4", "SECTION 5. FEES."], ["1 SECTION 4", "1 SECTION 5. FEES."]),
        (
            ["CHAPTER IV\nThe Storm", "Section 1: Wind", "CHAPTER V"],
            ["1 CHAPTER IV The Storm", "2 Section 1: Wind", "1 CHAPTER V"],
        ),
        (
            ["Guide\n=====", "1. Scope", "2. Fees", "Appendix A"],
            ["1 Guide", "2 1. Scope", "2 2. Fees", "2 Appendix A"],
        ),
        (["第一章 总则", "第二章 票价"], ["1 第一章 总则", "1 第二章 票价"]),
    ],
)
def test_each_style_is_found_with_its_levels(marked, expected):
    assert headings(*(part for heading in marked for part in (heading, ...))) == expected


def test_headings_need_no_blank_lines_around_them():
    text = f"1. Scope\n{TEXT}\n2. Fees\n2.1 Dogs\n{TEXT}\n3. Times\n{TEXT}"
    assert headings(text) == ["1 1. Scope", "1 2. Fees", "2 2.1 Dogs", "1 3. Times"]


@pytest.mark.parametrize(
    "parts",
    [
        ["1. Rope\n2. Anchor\n3. Flares", ...],
        ["1. Rope", "2. Anchor", "3. Flares", ...],
        ["Do as follows:", "1. Untie", ..., "2. Push off", ...],
        ["1. Untie\n   Start at the bow.", "2. Push off\n   Use the pole."],
        ["1. The tenant pays the fee.", ..., "2. The owner keeps the quay.", ...],
        ["1. May 2024", ..., "2. May 2024", ..., "12.03.2024 Meeting", ...],
        ["1.50 Coffee", ..., "2.75 Cake", ..., "3 Scones $4", ...],
        ["Section 4 sets the fees", ..., "Chapter 2 is about dogs.", ...],
        ["# stop the queue\n# then wait", ..., "# of berths: 12", ...],
        ["```\n# comment\n\n```", "Run::", "   Total\n   =====", ...],
        [TEXT + "\n---", "- rope\n------", "Name    Fee\n-----------\nDog     2", "* * *", ...],
    ],
    ids=lambda parts: parts[0][:20],
)
def test_look_alikes_are_not_headings(parts):
    assert headings(*parts) == []


@pytest.mark.parametrize(
    "contents",
    [
        "1. Scope\n1.1 Terms\n2. Fees",
        "1. Scope\n\n1.1 Terms\n\n2. Fees",
        "1. Scope ....... 1\n\n1.1 Terms ....... 2\n\n2. Fees     4",
        "1. Scope\n\nWho is bound\n\n2. Fees\n\nDogs\nBikes",
        "CHAPTER I. Scope\nCHAPTER II. Fees",
        "CHAPTER I. Scope\n\nCHAPTER II. Fees",
    ],
)
@pytest.mark.parametrize("preface", [[], [...]])
def test_a_table_of_contents_is_not_taken_for_its_headings(contents, preface):
    found = headings(
        "Contents", contents, *preface, "1. Scope", ..., "1.1 Terms", ..., "2. Fees", ...
    )
    assert found == ["1 1. Scope", "2 1.1 Terms", "1 2. Fees"]


@pytest.mark.parametrize("items", ["1. Rope\n2. Anchor", "1. A rope.\n\n2. An anchor."])
def test_a_list_inside_a_numbered_section_does_not_break_the_sequence(items):
    found = headings("1. Scope", ..., "2. Gear", "Bring:", items, "3. Fees", ..., "4. Times", ...)
    assert found == ["1 1. Scope", "1 2. Gear", "1 3. Fees", "1 4. Times"]


def test_numbered_clauses_are_the_text_of_their_heading():
    found = headings("1. FEES", f"1.1 {TEXT}", f"1.2 {TEXT}", "2. TERM", f"2.1 {TEXT}")
    assert found == ["1 1. FEES", "1 2. TERM"]
