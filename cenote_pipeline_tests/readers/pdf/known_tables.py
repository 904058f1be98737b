"""Pages of HTML whose tables have known content, in many styles, and a judge of what is read."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from random import Random

LABELS = [
    "Freight revenue",
    "Pilotage",
    "Berth fees",
    "Wages and salaries",
    "Fuel",
    "Dredging",
    "Insurance",
    "Storage",
    "Interest paid",
    "Crane hire",
    "Towage",
    "Repairs to the north quay",
    "Customs duties",
    "Depreciation",
    "Harbour dues",
    "Rents received",
    "Legal costs",
    "Grants",
    "Lighting and buoys",
    "Security",
]
LONG = " of vessels laid up over the winter, net of the refunds that were agreed with their owners"
PROSE = (
    "The pilot boards each ship at the outer buoy and stays on the bridge until the last line is "
    "made fast. Tugs meet the larger vessels inside the breakwater and turn them in the basin. "
)
GROUPS = ("Three months", "Nine months"), ("Domestic", "Overseas"), ("Group", "Parent company")
NAMES = "Opening balance", "Additions", "Sold in the year", "Written off", "Closing balance"
BOX, UNDER = "border:1px solid black", "border-bottom:1px solid black"
LOOKS = {
    "bare": {},
    "grid": dict.fromkeys(("corner", "name", "odd", "even", "total"), BOX),
    "rows ruled": dict.fromkeys(("corner", "name", "odd", "even", "total"), UNDER),
    "header ruled": {"corner": UNDER, "name": UNDER},
    "totals ruled": {"name": UNDER, "total": UNDER},
    "striped": {"odd": "background:#cceeff"},
    "header shaded": dict.fromkeys(("corner", "name"), "background:#dddddd"),
    "framed": {"table": BOX, "corner": UNDER, "name": UNDER},
}
"""The style of each kind of cell. LibreOffice takes it only from the cell itself."""


@dataclass
class Fact:
    """A figure that occurs once, its row, its column's names, and those of the other columns."""

    figure: str
    row: str
    names: tuple[str, ...]
    others: set[str]


@dataclass
class Sample:
    kind: str
    look: str
    html: str = ""
    facts: list[Fact] = field(default_factory=list)


class _Maker:
    def __init__(self, seed: int, kind: str):
        self.random = random = Random(seed)
        self.sample = Sample(kind, random.choice(list(LOOKS)))
        self._serial = count(random.randrange(100, 300))
        self._names = set()
        self._has_sign_cells = random.random() < 0.5 and self.sample.look != "grid"
        self._align = random.choice(["center", "right"])
        self._padding, self._margin = random.choice([0, 1, 3]), random.choice([0, 0, 0, 12])
        self._has_bold_names = random.random() < 0.7
        self._valign = random.choice(["top", "bottom", "middle"])

    def page(self, body: str) -> Sample:
        pick = self.random.choice
        font = f"font-size:{pick([8, 9, 10])}pt;font-family:{pick(['serif', 'sans-serif'])}"
        self.sample.html = (
            f"<!doctype html><meta charset=utf-8><title>Sample</title><style>body,td,p{{{font}}}"
            f"table{{border-collapse:collapse}}</style><body>{body}"
        )
        for fact in self.sample.facts:
            fact.others = self._names - set(fact.names)
        return self.sample

    def figure(self, row: str, *names: str, decimals: bool = False) -> str:
        whole, rest = self.random.randrange(1, 99), next(self._serial)
        text = f"{rest}.{whole:02}" if decimals or rest > 999 else f"{whole},{rest}"
        self.sample.facts.append(Fact(text, row, names, set()))
        self._names.update(names)
        return text

    def cell(self, kind: str, text: str = "", align: str = "left", extra: str = "") -> str:
        style = f"padding:{self._padding}px 4px;{LOOKS[self.sample.look].get(kind, '')}"
        text = f"<b>{text}</b>" if kind in ("corner", "name") and self._has_bold_names else text
        paragraph = f"<p align={align} style='margin:0 0 {self._margin}px'>{text}</p>"
        return f"<td valign={self._valign} {extra} style='{style}'>{paragraph}"

    def table(self, head: str, body: str) -> str:
        style = LOOKS[self.sample.look].get("table", "")
        return (
            f"<table width=100% cellspacing=0 style='{style}'><thead>{head}</thead>{body}</table>"
        )

    def statement(self, rows: int, is_narrow: bool = False) -> str:
        """A table of a report: years or names, perhaps in groups, over sections with totals."""
        random, span = self.random, 3 if self._has_sign_cells else 1
        year = random.randrange(2001, 2030)
        groups = () if is_narrow else random.choice([(), (), *GROUPS])
        years = 2 if groups or is_narrow else random.choice([1, 2, 3, 5])
        names = [str(year - back) for back in range(years)]
        if not groups and not is_narrow and random.random() < 0.3:
            names = NAMES[: random.randrange(2, 6)]
        columns = [(group, name) for group in groups for name in names] or [(n,) for n in names]
        head = "".join(self.cell("name", g, "center", f"colspan={span * years}") for g in groups)
        head = f"<tr>{self.cell('corner')}{head}" if groups else ""
        head += f"<tr>{self.cell('corner', random.choice(['', '(in thousands)']))}"
        head += "".join(self.cell("name", c[-1], self._align, f"colspan={span}") for c in columns)
        body, labels = "", random.sample(LABELS, len(LABELS))
        for number in range(rows):
            if number % 5 == 0 and rows > 6:
                section = f"<b>{random.choice(['Inland', 'Coastal', 'Deep sea'])} trade:</b>"
                body += f"<tr>{self.cell('even', section)}{self.cell('even') * span * len(columns)}"
            label = labels[number % len(labels)] + LONG * (random.random() < 0.15)
            kind = ("odd", "even", "odd", "even", "total")[number % 5]
            label = f"Total {label.lower()}" if kind == "total" else label
            body += f"<tr>{self.cell(kind.replace('total', 'even'), label, extra='width=40%')}"
            for column in columns:
                body += self._amount(kind, label, column, "$" * (number % 5 in (0, 4)))
        return self.table(head, body)

    def _amount(self, kind: str, label: str, names: tuple[str, ...], sign: str) -> str:
        chance = self.random.random()
        text = "" if chance < 0.04 else "—" if chance < 0.1 else self.figure(label, *names)
        opening, closing = "()" if chance > 0.8 else ("", "")
        if not self._has_sign_cells:
            return self.cell(kind, text and f"{sign}{opening}{text}{closing}", "right", "nowrap")
        return (
            self.cell(kind, text and sign, extra="width=1%")
            + self.cell(kind, opening + text, "right", "nowrap")
            + self.cell(kind, closing, extra="width=1%")
        )

    def items(self, rows: int, is_ledger: bool) -> str:
        """The items of an invoice, or a bank's statement with an empty place in every row."""
        random = self.random
        names = ("Paid out", "Paid in", "Balance") if is_ledger else ("Unit price", "Amount")
        head = self.cell("name", "Date" if is_ledger else "Quantity")
        head += self.cell("name", "Description")
        head += "".join(self.cell("name", name, self._align) for name in names)
        body = ""
        for number in range(rows):
            kind = ("odd", "even")[number % 2]
            label = random.choice(LABELS) + LONG * (random.random() < 0.3)
            first = f"{number % 28 + 1} May" if is_ledger else str(random.randrange(1, 40))
            body += f"<tr>{self.cell(kind, first)}{self.cell(kind, label, extra='width=45%')}"
            empty = random.choice(names[:2]) if is_ledger else None
            for name in names:
                amount = "" if name == empty else self.figure(label, name, decimals=True)
                body += self.cell(kind, amount, "right")
        for label in () if is_ledger else ("Subtotal", "Tax", "Total due"):
            body += f"<tr>{self.cell('even', label, 'right', 'colspan=3')}"
            body += self.cell("total", self.figure(label, "Amount", decimals=True), "right")
        return self.table(f"<tr>{head}", body)

    def words(self, rows: int) -> str:
        """A table of phrases that wrap. Each holds a figure, so that it can be told from others."""
        random = self.random
        names = ("Hazard", "Control", "Follow-up")[: random.choice([2, 3])]
        head = "".join(self.cell("name", name) for name in ("Service", *names))
        body = ""
        for number, label in enumerate(random.sample(LABELS, rows)):
            kind = ("odd", "even")[number % 2]
            body += f"<tr>{self.cell(kind, label, extra='width=20%')}"
            for name in names:
                opening = " ".join(PROSE.split()[: random.choice([2, 3, 9, 14])])
                body += self.cell(kind, f"{opening} under rule {self.figure(label, name)} only")
        return self.table(f"<tr>{head}", body)


def _beside(left: str, right: str) -> str:
    cell = "<td width=50% valign=top>"
    return f"<table width=100% cellpadding=14><tr>{cell}{left}{cell}{right}</table>"


def _addresses() -> str:
    left = "<b>Bill to</b><br>Petrel Shipping<br>14 Rope Walk<br>Marram Bay"
    right = "<b>Ship to</b><br>North Quay Stores<br>Gate 3<br>Saltby"
    return f"<h1>Invoice</h1><hr>{_beside(left, right)}<hr>"


KINDS = {
    "statement": lambda m: f"<p>{PROSE}</p>{m.statement(m.random.randrange(3, 16))}<p>{PROSE}</p>",
    "stacked": lambda m: (
        f"{m.statement(4)}<p><b>Other costs</b></p>{m.statement(4)}<br>{m.statement(3)}"
    ),
    "across pages": lambda m: f"<p>{PROSE}</p>{m.statement(90)}",
    "side by side": lambda m: _beside(
        m.statement(6, is_narrow=True), m.statement(4, is_narrow=True)
    ),
    "beside prose": lambda m: _beside(PROSE * 6, f"<p>{PROSE}</p>{m.statement(6, is_narrow=True)}"),
    "invoice": lambda m: f"{_addresses()}{m.items(m.random.randrange(1, 9), False)}<p>{PROSE}</p>",
    "words": lambda m: f"<p>{PROSE}</p>{m.words(m.random.randrange(3, 9))}<p>{PROSE}</p>",
    "ledger": lambda m: f"<h2>Account</h2>{m.items(m.random.choice([12, 70]), True)}",
}


def sample(seed: int) -> Sample:
    kind = list(KINDS)[seed % len(KINDS)]
    maker = _Maker(seed, kind)
    return maker.page(KINDS[kind](maker))


def judge(fact: Fact, content: str) -> str:
    """`right`, `unlabelled` or `wrong`: behind another column's name, in another row, or lost."""
    pattern = re.compile(rf"(?<![\d,.]){re.escape(fact.figure)}(?![\d,])")
    lines = [line for line in content.splitlines() if pattern.search(line)]
    cells = [cell for line in lines for cell in line.split(" | ") if pattern.search(cell)]
    if len(cells) != 1:
        return "wrong"
    label, _, value = cells[0].rpartition(": ")
    if " | " not in lines[0] or not label:
        return "unlabelled"
    is_alone = len(re.findall(r"\d[\d,.]*", value)) == 1
    if not is_alone or fact.row not in lines[0] or any(name in label for name in fact.others):
        return "wrong"
    return "right" if all(name in label for name in fact.names) else "unlabelled"


def verdicts(sample: Sample, content: str) -> Counter:
    return Counter(judge(fact, content) for fact in sample.facts)


def printed_by(page, sample: Sample) -> bytes:
    """The PDF that a Playwright page makes of it."""
    page.set_content(sample.html)
    margin = dict.fromkeys(("top", "right", "bottom", "left"), "2cm")
    return page.pdf(format="A4", margin=margin, print_background=True)
