"""Statements of known content, laid out in many ways, are compared with their source."""

import re
from random import Random

import pytest

from cenote_pipeline.chunking import cut
from cenote_pipeline.readers.text.parsing import parse_text
from cenote_pipeline.settings import Settings

WORDS = ["apple", "barley", "cider", "damson", "elder", "fennel", "ginger", "hazel", "juniper"]


class Statement:
    """`facts` has each figure as it is printed, with its row, its year and its section."""

    def __init__(self, seed):
        self.random = random = Random(seed)
        self.years = [str(2031 - n) for n in range(random.choice([2, 3]))]
        self.has_sign_columns, self.has_air = random.random() < 0.6, random.random() < 0.5
        self.bold = random.choice(["<td{}>{}", "<td{}><b>{}</b>", "<th{}>{}"])
        self.figures = iter(random.sample(range(10_000, 99_999), 200))
        self.facts = []
        unit_place = random.choice(["above", "corner", "under"])
        rows = self.header(unit_place)
        for section in ("Orchard sales", "Cellar costs", "Yard repairs"):
            rows += self.section(section)
        unit = "<p>(in thousands)</p>" * (unit_place == "above")
        table = "".join(f"<tr>{row}" for row in rows)
        self.html = f"<h1>Report</h1><p>Results by estate</p>{unit}<table>{table}</table>"

    def header(self, unit_place):
        width = 3 if self.has_sign_columns else 1
        air = "<td>" * self.has_air
        all_years = f" colspan={len(self.years) * (width + self.has_air)}"
        years = "".join(air + self.bold.format(f" colspan={width}", year) for year in self.years)
        rows = ["<td>" + "(in thousands)" * (unit_place == "corner") + years]
        if self.random.random() < 0.5:
            rows.insert(0, "<td>" + self.bold.format(all_years, "Year ended June 30,"))
        return rows + [f"<td><td{all_years}>(in thousands)"] * (unit_place == "under")

    def section(self, section):
        rows = [self.random.choice([f"<td>{section}:", f"<td><b>{section}</b>"])]
        for number in range(self.random.randint(3, 14)):
            name = " ".join(self.random.sample(WORDS, 2)).capitalize()
            cells = (self.figure(name, year, section, number == 0) for year in self.years)
            rows.append(f"<td>{name}{''.join(cells)}")
        return rows + ["<td>&nbsp;"] * self.random.randint(0, 1)

    def figure(self, name, year, section, has_currency):
        sign, air = "$" * has_currency, "<td>" * self.has_air
        opening, closing = self.random.choice([("", ""), ("", ""), ("(", ")")])
        figure = f"{opening}{next(self.figures):,}"
        self.facts.append((sign + figure + closing, name, year, section))
        if not self.has_sign_columns:
            return f"{air}<td>{sign}{figure}{closing}"
        spans = not sign and self.random.random() < 0.5
        return air + ("<td colspan=2>" if spans else f"<td>{sign}<td>") + f"{figure}<td>{closing}"


@pytest.mark.parametrize("seed", range(60))
def test_each_figure_has_its_year_row_section_unit_and_title_in_its_chunk(seed):
    statement = Statement(seed)
    chunks = cut(parse_text(statement.html, "html"), Settings(chunk_size=150))
    assert len(chunks) > 1
    for figure, name, year, section in statement.facts:
        [chunk] = [chunk.content for chunk in chunks if figure.strip("$()") in chunk.content]
        above, _, _ = chunk.partition(figure.strip("$()"))
        assert re.search(rf"(?m)^{name} \|.* {year}: {re.escape(figure)}(?: \||$)", chunk)
        assert re.findall("Orchard sales|Cellar costs|Yard repairs", above)[-1] == section
        assert above.count("Results by estate") == above.count("(in thousands)") == 1
