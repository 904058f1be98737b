"""What a document is, whose it is and its year, in a few words of its own.

Only the opening counts, so that an edit in the body changes no other chunk. A name is taken only
from a place where a document introduces itself, never because it is mentioned.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

import regex

from cenote_pipeline.document.model import Document
from cenote_pipeline.readers.title_words import is_label, is_section_name, names_a_kind

_MOST_TOKENS = 32
_OPENING_CHARACTERS = 4000
_OPENING_PARAGRAPHS = 3
"""A notice or two may stand before the paragraph that names the parties."""
_LINE_CHARACTERS = 120
_LETTERHEAD_LINES = 12
_MOST_NAME_WORDS = 8
_STATES_ITS_ORIGIN = frozenset({"markdown", "eml", "msg"})
"""Elsewhere the author and the date are a program's, and are often left over from another file."""

_FORM = (
    r"(?:(?i:inc|incorporated|corp|corporation|company|co|llc|l\.l\.c|llp|l\.p|ltd|limited|plc"
    r"|gmbh|n\.a|s\.a|s\.l|n\.v|b\.v|s\.p\.a|s\.r\.l|sarl|ltda|sp\. z o\.o)"
    r"|LP|AG|KG|SE|SAS?|AB|ASA?|Oyj?|A/S|BV|NV|e\.V)(?!\w)\.?"
)
_WORD = r"(?!AND\b)[\p{Lu}\d][\w&'’.-]*+"
_NAME = regex.compile(
    rf"(?P<form>ООО|[ПЗО]?АО) [«\"][^»\"\n]{{2,60}}[»\"]"
    rf"|{_WORD}(?: (?:(?:&|/|of|de|del|van|von) )?{_WORD}){{0,{_MOST_NAME_WORDS - 1}}}"
    rf"(?:,? (?P<form>{_FORM}))*"
)
_ENDS_IN_FORM = regex.compile(rf"[ ,]{_FORM}$")
_ARTICLE = r"(?-i:(?:the|der|die|dem|la|de|a|société|sociedad|empresa|società|Firma) |l[’'])*"
_BETWEEN = regex.compile(r"(?i)\b(?:between|among|zwischen|entre|tra|tussen|mellan|między|между)\b")
_AGREEMENTS = (
    r"agreement|contra[ct]|amendment|addendum|lease\b|deed\b|indenture|licen[cs]e|memorandum"
    r"|terms\b|of work|order\b|vertrag|vereinbarung|overeenkomst|avtal|conven[ti]|acuerdo|accord"
    r"|договор|соглашени"
)
_AGREEMENT = regex.compile(rf"(?i){_AGREEMENTS}")
_THIS_AGREEMENT = regex.compile(rf"(?i)\bthis [^.]{{0,100}}?(?:{_AGREEMENTS})")
_NEXT_PARTY = regex.compile(
    rf"(?im)(?:^|(?<=[),;.–-]) ?(?:and|und|et|y|e|en|och|и)\b|^(?:and|und|et|y|e|en|och|и)\b)"
    rf"[\s:,-]*+(?:\(?\w[.)] )?{_ARTICLE}"
)
_AND = regex.compile(rf"(?i),? (?:and|und|et|y|e|en|och|и) {_ARTICLE}")
_INTRODUCED = regex.compile(r" ?\(|, (?:an? |residing|of |wohnhaft|demeurant|con domicilio)")
"""What follows a party that is no company: its short name, or a description."""
_EAST_ASIAN_PARTY = regex.compile(
    r"(?m)[甲乙]方[^：:\n]{0,8}[：:] ?(\w{2,30}?公司)"
    r"|(?:^|[、。と ])(株式会社\w{1,20}?|\w{1,20}?株式会社) ?[（(]以下"
)
_BODY = regex.compile(r"(?i:whereas|recitals|witnesseth|präambel|(?:article|section|§) ?\w+\b)|1\.")
_YEAR = regex.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_DATE = regex.compile(
    r"(?i)(?:(?<!\d)\d\d?(?:\.|st|nd|rd|th|er)? (?:day of |de )?\p{L}{3,},? (?:de )?"
    r"|\p{L}{3,}\.? (?:\d\d?(?:st|nd|rd|th)?|_+) ?, ?|(?<!\d)\d\d?[./]\d\d?[./])"
    r"((?:19|20)\d\d)(?!\d)|((?:19|20)\d\d)(?:-\d\d-\d\d| ?年 ?\d)"
)
_MADE_ON = regex.compile(
    r"(?i)\b(?:dated?|made|effective|as of|entered|executed|signed|this|geschlossen|conclu)\b"
    r"[^.,;()]{0,30}$"
)
_OF_ANOTHER = regex.compile(
    r"(?i)\b(?:amends|replaces|supersedes|under|to) (?:the|that) [^.;]{0,100}dated[^.,;()]{0,20}$"
)
_DATE_LABEL = regex.compile(
    r"(?i)(?:(?:invoice|issue|effective|dated?|as of|on|for the|fiscal|quarterly|year|period|ended"
    r"|(?:rechnungs)?datum|vom|stand|fecha|data|du|le|дата|от|日期|日付)[ :：]*)*"
)


def about(document: Document, count: Callable[[str], int]) -> str:
    """The title, up to two names and the year, as far as the document states them."""
    title = " ".join((document.title or "").split())
    opening = list(_opening(document, title))
    is_formal = any(map(names_a_kind, [title, *opening]))
    names, year = _origin(opening, title) if is_formal else ([], None)
    if document.content_type in _STATES_ITS_ORIGIN:
        author = (document.author or "").partition("<")[0].strip()
        names = names or [author]
        year = year or (str(document.created.year) if document.created else None)
    said = [title]
    for name in names:
        if len(said) < 3 and name.rstrip(".").casefold() not in " ".join(said).casefold():
            said.append(name)
    parts = [*said, None if _YEAR.search(title) else year]
    # Whole parts go, since half a name may be another's.
    while len(parts) > 2 and count(", ".join(filter(None, parts))) > _MOST_TOKENS + count(""):
        del parts[-2]
    return ", ".join(filter(None, parts)) if any(said) else ""


def _opening(document: Document, title: str) -> Iterator[str]:
    """The blocks before the first section, recital or clause."""
    paragraphs, is_titled = 0, False
    for block in document.blocks:
        text = document.content[block.start : min(block.end, _OPENING_CHARACTERS)]
        is_title = bool(text) and text.casefold() in title.casefold()
        if not text or paragraphs == _OPENING_PARAGRAPHS or (is_titled and _BODY.match(text)):
            return
        if block.kind == "heading" and is_titled and not is_title:
            is_cover = is_label(text) or names_a_kind(text) or _company(text) or _date_alone(text)
            if is_section_name(text) or not (is_cover or _BETWEEN.match(text)):
                return
        if block.kind in ("heading", "paragraph", "list_item"):
            paragraphs += is_titled and block.kind == "paragraph" and _is_prose(text)
            yield text
        is_titled = is_titled or is_title or names_a_kind(text) or _is_prose(text)


def _is_prose(text: str) -> bool:
    is_sentence = text.endswith(".") and len(text.split()) > _MOST_NAME_WORDS
    return is_sentence or max(map(len, text.split("\n"))) > _LINE_CHARACTERS


def _origin(opening: list[str], title: str) -> tuple[list[str], str | None]:
    """The parties after "between", or else the companies that have a line of their own."""
    lines = [line.strip() for text in opening if not _is_prose(text) for line in text.split("\n")]
    names = [a or b for a, b in _EAST_ASIAN_PARTY.findall("\n".join(opening))]
    year = next(_years_alone(lines), None)
    # Elsewhere, "between" joins airports or rivals.
    is_agreement = any(map(_AGREEMENT.search, [title, *lines]))
    for number, text in enumerate(opening):
        if (between := _BETWEEN.search(text)) and (is_agreement or _THIS_AGREEMENT.search(text)):
            has_ended = text.endswith(".") and _is_prose(text)
            rest = "\n".join([text[between.end() :], *([] if has_ended else opening[number + 1 :])])
            if parties := list(dict.fromkeys(_parties(rest))):
                names = names or parties
                year = _year_made(text, between.start()) if _DATE.search(text) else year
                break
    # Further down a cover stand stock exchanges, banks and auditors.
    if not names and not regex.search(rf"[ ,]{_FORM}", title):
        names = list(dict.fromkeys(filter(None, map(_company, lines[:_LETTERHEAD_LINES]))))
    return names, year


def _years_alone(lines: list[str]) -> Iterator[str]:
    """Of the dates with a line of their own, unless the line above calls it a due date or such."""
    for above, line in pairwise(["", *lines]):
        is_other = above.endswith(":") and not _DATE_LABEL.fullmatch(above)
        if _date_alone(line) and not is_other:
            yield "".join(_DATE.findall(line)[0])


def _year_made(text: str, parties: int) -> str | None:
    """Among the parties stand birthdays, and after them the end of the term."""
    dates = list(_DATE.finditer(text))
    if len(years := {date[1] or date[2] for date in dates}) > 1:
        return None
    leads = (text[: date.start()] for date in dates)
    own = (lead for lead in leads if len(lead) < parties or _MADE_ON.search(lead))
    return years.pop() if any(not _OF_ANOTHER.search(lead) for lead in own) else None


def _parties(text: str) -> Iterator[str]:
    for start in _NEXT_PARTY.finditer(text):
        name = _NAME.match(text, start.end())
        while name and (_is_company(name) or _is_person(name, text)):
            yield name[0].rstrip(".") + "." * _is_shortened(name[0])
            joint = _AND.match(text, name.end())
            name = joint and _NAME.match(text, joint.end())


def _is_company(name: "regex.Match[str]") -> bool:
    return bool(name["form"] or _ENDS_IN_FORM.search(name[0]))


def _is_person(name: "regex.Match[str]", text: str) -> bool:
    is_name = " " in name[0] and not regex.match(r"(?i)\d|this |the ", name[0])
    is_name = is_name and not names_a_kind(name[0])
    return is_name and bool(_INTRODUCED.match(text, name.end()))


def _is_shortened(name: str) -> bool:
    """Whether the full stop at its end is the name's, and not the sentence's."""
    return bool(regex.search(r"(?i)(?:\b(?:inc|corp|co|ltd)|\.\w)\.+$", name))


def _company(line: str) -> str | None:
    name = _NAME.fullmatch(line)
    return line if name and _is_company(name) else None


def _date_alone(line: str) -> bool:
    date = _DATE.search(line[:_LINE_CHARACTERS])
    if not date or len(line) - date.end() > len("月31日"):
        return False
    return bool(_DATE_LABEL.fullmatch(line[: date.start()]))
