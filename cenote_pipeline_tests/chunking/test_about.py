import pytest

from cenote_pipeline import token_count
from cenote_pipeline.chunking.about import about
from cenote_pipeline.readers import extract
from cenote_pipeline.settings import Settings

BODY = "\n\n## 1. Term\n\nIt was agreed between Tern Ltd and Gull Inc. on 4 May 1999."


def about_text(text):
    return about(extract(text.encode(), "markdown", Settings()), token_count)


@pytest.mark.parametrize(
    ("opening", "expected"),
    [
        (
            "# Supply Agreement\n\nThis Agreement is made on the 3rd day of March, 2024 between "
            "Alder Quay, Inc., a Delaware Corporation and a subsidiary of Holm Holdings Ltd "
            '("Seller"), and Ness Timber LLC ("Buyer").',
            "Supply Agreement, Alder Quay, Inc., Ness Timber LLC, 2024",
        ),
        (
            "# Mietvertrag\n\nzwischen der Erle Bau GmbH, Kiel, und der Linde Hof AG\n\n"
            "Datum: 1. März 2023",
            "Mietvertrag, Erle Bau GmbH, Linde Hof AG, 2023",
        ),
        (
            "# Contrat de bail\n\nConclu le 2 mai 2021 entre la société Aulne SARL et Tilleul SAS.",
            "Contrat de bail, Aulne SARL, Tilleul SAS, 2021",
        ),
        (
            "# Договор поставки\n\nЗаключён 5 марта 2022 года между ООО «Ольха» и АО «Липа».",
            "Договор поставки, ООО «Ольха», АО «Липа», 2022",
        ),
        (
            "# 采购合同\n\n甲方：青河木业有限公司\n\n乙方：白石物流有限公司\n\n日期：2020年3月1日",
            "采购合同, 青河木业有限公司, 白石物流有限公司, 2020",
        ),
        ("# Annual Report 2025\n\nAlder Quay plc", "Annual Report 2025, Alder Quay plc"),
        (
            "Alder Quay Ltd\n\n# Invoice 0042\n\nDate: 2026-01-09",
            "Invoice 0042, Alder Quay Ltd, 2026",
        ),
        ("---\nauthor: Port desk\ndate: 2019-02-03\n---\n# Tides", "Tides, Port desk, 2019"),
    ],
)
def test_it_says_what_the_opening_says_whatever_the_body_does(opening, expected):
    assert about_text(opening) == about_text(opening + BODY) == expected


@pytest.mark.parametrize(
    "paragraph",
    [
        "Under the Act of 1974, we book with Tern Travel Ltd for trips between New York, and Oslo.",
        "It replaces that of 1 May 2001, which Gull Inc. wrote, and holds until 1 May 2030.",
    ],
)
def test_a_name_or_a_year_that_is_only_mentioned_is_left_out(paragraph):
    assert about_text(f"# Travel Policy\n\n{paragraph}{BODY}") == "Travel Policy"


@pytest.mark.parametrize(
    ("title", "paragraph", "rest"),
    [
        ("Travel Policy", "Flights between New York (JFK) and Los Angeles (LAX) are dear.", ""),
        ("Market Report", "The gap between Tern Ltd and Gull Inc. grew after 4 May 1999.", ""),
        ("Lease", "It is between Tern Ltd and Jo Marsh, and ends on 1 May 2040.", ", Tern Ltd"),
        ("Lease", "It is between Tern Ltd and Jo Marsh, dated 1 May 2020.", ", Tern Ltd, 2020"),
        ("Mietvertrag", "zwischen der Erle AG und Jo Marsh, geboren am 3. Mai 1984", ", Erle AG"),
        (
            "First Amendment",
            "It amends the Lease dated 1 May 2001 between Tern Ltd and Jo Marsh.\n\nHolm plc pays.",
            ", Tern Ltd",
        ),
        ("Invoice 42", "Due date:\n\n5 January 2027\n\nInvoice date: 5 December 2026", ", 2026"),
    ],
)
def test_only_its_own_parties_and_its_own_date_count(title, paragraph, rest):
    assert about_text(f"# {title}\n\n{paragraph}") == title + rest


def test_dates_that_disagree_give_no_year():
    text = "# Lease\n\nMade on 1 May 2001 and amended on 2 May 2004 between Tern Ltd and Gull Ltd."
    assert about_text(text) == "Lease, Tern Ltd, Gull Ltd."
