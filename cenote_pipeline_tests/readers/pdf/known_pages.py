"""Papers, slides and forms in many styles, whose title, headings and order are known."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

from cenote_pipeline.document.model import Document

_WORDS = [
    "harbour",
    "pilot",
    "vessel",
    "berth",
    "channel",
    "tide",
    "cargo",
    "crane",
    "quay",
    "basin",
    "anchor",
    "signal",
    "weather",
    "current",
    "ferry",
    "engine",
    "ballast",
    "survey",
    "beacon",
    "dredger",
    "mooring",
    "fender",
    "gangway",
    "lighter",
    "warehouse",
    "carries",
    "follows",
    "reaches",
    "measures",
    "shelters",
    "guides",
    "crosses",
    "records",
    "narrow",
    "steady",
    "northern",
    "early",
    "heavy",
    "inner",
    "daily",
    "coastal",
]
_ACRONYMS = ("API", "GPS", "AIS", "SOLAS")
_FONTS = ("serif", "sans-serif")


@dataclass
class Known:
    """`paths` gives each sentence, in order, the headings above it. `marked` must be read as is."""

    name: str
    html: str = ""
    title: str = ""
    paths: dict[str, tuple[str, ...]] = field(default_factory=dict)
    no_headings: list[str] = field(default_factory=list)
    marked: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)

    def text(self, chance: Random, path: tuple[str, ...], sentences: int, words: int = 12) -> str:
        made = [f"{_phrase(chance, words)}." for _ in range(sentences)]
        self.paths.update(dict.fromkeys(made, path))
        return " ".join(made)


def _phrase(chance: Random, count: int) -> str:
    return " ".join(chance.sample(_WORDS, count)).capitalize()


def paper(seed: int, most_columns: int = 2) -> Known:
    """With a byline, an address, a chart's caption, a word in a diagram and a side box."""
    chance, known = Random(seed), Known(f"paper-{seed}")
    known.title, is_numbered = _phrase(chance, 5).title(), chance.random() < 0.6
    known.no_headings = ["Ann Reed and Bo Lund", "14 Quay Street, Oban", "RADAR", "YEARLY CALLS"]
    first = chance.choice([11, 13, 15]) if is_numbered else chance.choice([14, 16])
    body = []
    for number in range(1, chance.randint(5, 7)):
        name = chance.choice(_ACRONYMS) if number == 2 else _phrase(chance, 2)
        section = f"{number} {name}" if is_numbered else name
        body += [f"<h2>{section}</h2>", f"<p>{known.text(chance, (section,), 7)}</p>"]
        if number in (2, 3):
            body += [_FIGURES[number - 2], f"<p>{known.text(chance, (section,), 4)}</p>"]
        for part in range(1, chance.choice([1, 3])):
            name = (f"{number}.{part} " if is_numbered else "") + _phrase(chance, 3)
            body += [f"<h3>{name}</h3>", f"<p>{known.text(chance, (section, name), 6)}</p>"]
    spacing = chance.choice(["0", "0", "0.3em"]) if not is_numbered else "0"
    known.html = f"""<style>@page {{size: A4; margin: 22mm}}
        body {{font: 10pt/1.3 {chance.choice(_FONTS)}}}
        main {{columns: {chance.randint(1, most_columns)}; gap: 8mm}}
        p {{text-align: {chance.choice(["left", "justify"])}}}
        h1 {{font-size: 20pt; text-align: center}}
        h2 {{font-size: {first}pt; letter-spacing: {spacing}}} h3 {{font-size: 10.5pt}}
        h2, h3 {{break-after: avoid}} div {{break-inside: avoid}}</style>
        <h1>{known.title}</h1>
        <p style="text-align: center; font-size: {chance.choice([12, 14, 16])}pt">
        {known.no_headings[0]}</p>
        <p style="text-align: center"><b>{known.no_headings[1]}</b></p>
        <main>{"".join(body)}</main>"""
    return known


_FIGURES = (
    """<div><p style="text-align: center; font-size: 18pt"><b>RADAR</b></p>
    <p style="text-align: center">raw echoes</p>
    <p style="text-align: center">daily means</p></div>""",
    """<div><p style="text-align: center; font-size: 14pt"><b>YEARLY CALLS</b></p>
    <p style="margin-top: 90pt; text-align: center">2019 2020 2021</p></div>""",
)


def slides(seed: int) -> Known:
    """With a title slide, drawn bullets, a word that is larger than the titles, and white type."""
    chance, known = Random(seed), Known(f"slides-{seed}", no_headings=["ARCHIVE"])
    known.title = _phrase(chance, 4).title()
    body = [f'<section><h1 style="margin-top: 140pt">{known.title}</h1><p>Ann Reed</p></section>']
    for number in range(6):
        title = _phrase(chance, 3)
        items = [known.text(chance, (title,), 1, chance.choice([4, 9])) for _ in range(3)]
        known.marked += [f"- {item}" for item in items]
        label = '<p style="font-size: 44pt; text-align: center"><b>ARCHIVE</b></p>' * (number == 1)
        listed = "".join(f"<li>{item}</li>" for item in items)
        body.append(f"<section><h2>{title}</h2><ul>{listed}</ul>{label}</section>")
    size = chance.choice(["720pt 540pt", "960pt 540pt", "A4 landscape"])
    band = chance.choice(["", "background: #134; color: white; padding: 8pt"])
    known.html = f"""<style>@page {{size: {size}; margin: 30pt}} section {{break-after: page}}
        body {{font: {chance.choice([18, 22])}pt {chance.choice(_FONTS)}}} h1 {{font-size: 40pt}}
        h2 {{font-size: 30pt; margin-top: 0; {band}}}
        ul {{list-style: {chance.choice(["disc", "square", "circle"])}}}</style>{"".join(body)}"""
    return known


def form(seed: int) -> Known:
    """With check boxes, struck words, hidden words and text that flows round a box."""
    chance, known = Random(seed), Known(f"form-{seed}", title="Berth Request")
    rows = []
    for kind in ("checkbox", "radio", "checkbox"):
        names, chosen = chance.sample(_WORDS, 3), chance.randrange(3)
        signs = [f"{'☒' if i == chosen else '☐'} {name}" for i, name in enumerate(names)]
        known.marked.append(" ".join(signs))
        boxes = (
            f"<input type={kind} {'checked' * (i == chosen)}> {x} " for i, x in enumerate(names)
        )
        rows.append(f"<p>Choice: {''.join(boxes)}</p>")
    known.marked += ["Dues are paid within ~~ninety long~~ thirty days.", "At ~~five~~six knots."]
    known.hidden = ["Whitewashed remark", "Cropped remark", "Blacked remark"]
    aside = known.text(chance, (), 2, 8)
    known.paths.clear()
    known.marked.append(aside)
    known.html = f"""<style>
        body {{font: {chance.choice([10, 12])}pt {chance.choice(_FONTS)}}}</style>
        <h1>{known.title}</h1>{"".join(rows)}
        <p>Dues are paid within <s>ninety long</s> thirty days.</p><p>At <s>five</s>six knots.</p>
        <p style="color: white">{known.hidden[0]}</p><p><u>Sign here</u></p>
        <div style="height: 14pt; overflow: hidden">Shown line<br><br>{known.hidden[1]}</div>
        <p><span style="background: black">{known.hidden[2]}</span></p>
        <aside style="float: {chance.choice(["left", "right"])}; width: 30%; margin: 30pt 9pt 4pt;
          background: #eee"><p>{aside}</p></aside><p>{known.text(chance, (), 12)}</p>"""
    return known


def faults(known: Known, document: Document) -> Iterator[str]:
    """What was read otherwise than it was written. The title may head everything."""
    text = document.content.replace("\n", " ")
    if document.title != known.title:
        yield f"title: {document.title!r}"
    yield from (f"missing: {x!r}" for x in (*known.marked, *known.paths) if x not in text)
    yield from (f"shown: {x!r}" for x in known.hidden if x in text)
    places = {sentence: text.find(sentence) for sentence in known.paths if sentence in text}
    if list(places.values()) != sorted(places.values()):
        yield "order"
    headings = [(b, text[b.start : b.end]) for b in document.blocks if b.kind == "heading"]
    yield from (f"false heading: {name!r}" for _, name in headings if name in known.no_headings)
    for sentence, place in places.items():
        above: dict[int, str] = {}
        for block, name in (heading for heading in headings if heading[0].start < place):
            above = {level: x for level, x in above.items() if level < block.level}
            above[block.level] = name
        if (path := tuple(x for x in above.values() if x != known.title)) != known.paths[sentence]:
            yield f"under {path}, not {known.paths[sentence]}"
