"""Dates as front matter and HTML pages state them."""

import re
from datetime import UTC, datetime

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)\b")
_WITH_MONTH_NAME = re.compile(
    r"(?:(\d\d?)(?:st|nd|rd|th|\.)? ([a-z]{3,9})\.?|([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?)"
    r",? (\d{4})\b"
)


def parse_date(text: str | None) -> datetime | None:
    """The moment in UTC, which is assumed where no zone is given.

    None for anything else, and so for 01/02/2024, which has two readings.
    """
    text = (text or "").strip()[:100]
    try:
        moment = datetime.fromisoformat(re.sub(r" (?=[+-]\d\d:?\d\d$)", "", text))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return _day(text.lower())


def _day(text: str) -> datetime | None:
    try:
        if found := _YEAR_FIRST.match(text):
            return datetime(int(found[1]), int(found[2]), int(found[3]), tzinfo=UTC)
        if found := _WITH_MONTH_NAME.search(text):
            month = _MONTHS.index((found[2] or found[3])[:3]) + 1
            return datetime(int(found[5]), month, int(found[1] or found[4]), tzinfo=UTC)
    except ValueError:
        pass
    return None
