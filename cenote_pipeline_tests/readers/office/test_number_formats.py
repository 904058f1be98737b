import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cenote_pipeline.readers.office.number_formats import formatter

ACCOUNTS = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("General", 0.1 + 0.2, "0.3"),
        ("General", 4006381333931.0, "4006381333931"),
        ("General", 1234567890123456.0, "1234567890123456"),
        ('General" kg"', -2.5, "-2.5 kg"),
        ("0.00", 2.675, "2.68"),
        ("0.0#", 2.5, "2.5"),
        ("0.0", -0.01, "0.0"),
        ("0%", 0.07, "7%"),
        ("00000", 501, "00501"),
        ("\\1\\.0#", 4, "1.04"),
        ("[<=9999999]###-####;(###) ###-####", 5550100, "555-0100"),
        ("#,##0.00\\ [$€-407]", -1234.5, "-1,234.50 €"),
        ('0.0,,"M"', 2_450_000, "2.5M"),
        ('0 "days"', 3, "3 days"),
        ("0;[Red]0", -3, "-3"),
        (ACCOUNTS, 1200, "$1,200.00"),
        (ACCOUNTS, -1200, "$(1,200.00)"),
        (ACCOUNTS, 0, "$-"),
        ('"Yes";;"No"', 0, "No"),
        (";;;", 9, ""),
        ("0.00E+00", 12345, "1.23E+04"),
        ('0.0E+00" Pa"', -12345, "-1.2E+04 Pa"),
        ("# ?/?", 1.5, "1.5"),
        ("#/#", 0.75, "0.75"),
        ('# ?/8" in"', -1.5, "-1.5 in"),
        ('[$-411]ggge"年"', 45352, "2024"),
        ("m/d/yy", 45352, "2024-03-01"),
        ("[$-409]mmm\\-yy;@", 45352, "2024-03"),
        ("d.m.yyyy h:mm", 45352.75, "2024-03-01 18:00"),
        ("yyyy-mm-dd h:mm:ss", 45352, "2024-03-01"),
        ("h:mm AM/PM", 0.5625, "13:30"),
        ("[h]:mm", 1.5, "36:00"),
        ("[h]:mm", -0.0625, "-01:30"),
        ("mm:ss.00", 83.45 / 86_400, "00:01:23.45"),
        ("[$-411]aaa", 45352, "2024-03-01"),
        ('[>=1000]0,"K";[<=-1000]\\-0,"K";0', -2000, "-2K"),
        ('[>=1000]0,"K";[<=-1000]0,"K";0', -2000, "-2K"),
        ("0.0;\\–0.0", -3, "–3.0"),
        ("d/m/yyyy", 1, "1900-01-01"),
        ("d/m/yyyy", 20240301, "20240301"),
    ],
)
def test_a_number_reads_as_its_format_shows_it(code, value, shown):
    assert formatter(code)(value) == shown


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.text('0#?.,;%"\\[]<=$-_*E+/@hmsdy1 ', max_size=14), st.floats())
def test_no_format_fails_on_any_number(code, value):
    assert len(formatter(code)(value)) < 1000
