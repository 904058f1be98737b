"""What reads as an amount, a year or a date, in a table of any format."""

import re
from functools import lru_cache
from typing import Literal

Kind = Literal["blank", "text", "year", "date", "number"]

CURRENCY_SIGNS = "$€£¥₹₩₽₺₪"
CURRENCY = rf"(?:[A-Z]{{1,2}}\$|[{CURRENCY_SIGNS}]|USD|EUR|GBP|CHF)"
NUMBER = r"(?:\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[.,]?\d+(?:[.,٫٬]\d+)*)(?:[eE][-+−]?\d+)?"
SIGNS = rf"(?:(?:[-+−–(<>~±]|{CURRENCY}) ?)*"
YEAR = re.compile(r"(?<![\d,.])(?:19|20)\d\d(?!\d)")

_LONGEST_FIGURE = 40  # characters
_SIGNED = SIGNS + NUMBER
_NOTE = r"(?: ?(?:[*†‡⁰¹²³⁴-⁹]|\^[a-z](?:,[a-z])*|\(\w\)|,(?=\(\w\))))*"
_SUFFIXES = rf"(?: ?(?:[-%‰)x]|{CURRENCY})|(?<=[.,]\d{{3}})\.| [CD]R)*"
_FORMS = re.compile(
    rf"(?P<text_unit>1[,.' ]?000 {CURRENCY})"
    rf"|(?P<year>{YEAR.pattern}(?: ?[-–/] ?(?:{YEAR.pattern}|\d\d))?){_NOTE}"
    r"|(?P<date>(?:\d{4}-\d\d-\d\d|\d\d?[-/]\d\d?[-/]\d{2,4}|\d\d?\.\d\d?\.\d{4}"
    r"|\d\d\.\d\d\.\d\d)(?:[ T][\d:.+Z-]+)?)"
    rf"|(?P<number>{_SIGNED}{_SUFFIXES}|{_SIGNED} ?%? ?(?:[-–]|to) ?{_SIGNED} ?%){_NOTE}"
    r"|(?P<number_like>[-+(]? ?\d[\d.,:'’ ]*\)?)"
    rf"|(?P<blank>{CURRENCY}? ?(?:[-–—−][-–—−_]*|[†‡]|(?i:n[./]?[adm]\.?)) ?%?)"
    r"|(?P<blank_word>(?i:nan|none|null|nil|tb[acd]|unknown|missing|#[a-z/0]{3,}[!?]?)"
    rf"|[{CURRENCY_SIGNS}]? ?[-–—−?.*…]* ?%?|[A-Z]{{1,2}}\$|[()%$ ]+)"
)


@lru_cache(maxsize=4096)
def form_of(text: str) -> str:
    """Its group in `_FORMS`, whose name starts with its kind. A time is only `number_like`."""
    return ((found := _FORMS.fullmatch(text)) and found.lastgroup) or "text"


def kind_of(text: str) -> Kind:
    """Dashes, `n/a` and lone signs are blank. A figure that is struck out is still a figure."""
    form = form_of(text.strip("~")) if len(text) <= _LONGEST_FIGURE else "text"
    return form.partition("_")[0]  # type: ignore[return-value]


def is_figure(text: str) -> bool:
    return kind_of(text) not in ("text", "blank")
