"""One message to a chat tool about a run that needs a look."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from cenote_pipeline.errors import CenoteError, message_of
from cenote_pipeline.lake.attempts import amend_attempt, last_attempt
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.reporting.troubles import GRAVE, KNOWN, Trouble, troubles_of

URL_VARIABLE = "CENOTE_WEBHOOK_URL"
TIMEOUT_SECONDS = 10
_LONGEST_LINE, _LONGEST_TROUBLES = 600, 1700
"""Characters. Discord refuses a message of over 2,000, and other tools cut a long one."""
_DISCORD_PATH = re.compile(r"/api(/v\d+)?/webhooks/\d+/[^/]+/?")
_TEAMS_PATH = re.compile(r".*/workflows/[^/]+/triggers/[^/]+/paths/invoke/?")
_MOVED = (301, 307, 308)
"""The other redirects ask for a GET, as on the way to a log-in page."""
_LOOK_ALIKES = str.maketrans("<>@`*~[]", "‹›＠ˋ∗∼［］")
"""Slack obeys `<!channel>` even in a code span, and other tools have other exceptions."""

Warn = Callable[[str], object]


def report_troubles(store: OrganizationStore, warn: Warn) -> None:
    """Send the organization's troubles, unless all were sent before and have lasted since."""
    if not os.environ.get(URL_VARIABLE):
        return
    troubles = [trouble for trouble in troubles_of(store) if trouble.code != KNOWN]
    digests = sorted(sha256(ascii(trouble.text).encode()).hexdigest()[:16] for trouble in troubles)
    reported = last_attempt(store).reported
    is_known = set(digests) <= set(reported)
    if digests != reported and (is_known or send(store.organization, troubles, warn)):
        amend_attempt(store, reported=digests)


@contextmanager
def reporting_errors(lake: object, warn: Warn) -> Iterator[None]:
    """For work that comes before any run. The lake may be out of reach, so it records nothing."""
    try:
        yield
    except (CenoteError, OSError) as error:
        send(str(lake), [Trouble(GRAVE, ("No run could start.", *message_of(error)))], warn)
        raise


def send(subject: str, troubles: list[Trouble], warn: Warn) -> bool:
    """Whether the message arrived. The URL is a secret, so no error's own words are passed on."""
    if not (url := os.environ.get(URL_VARIABLE, "").strip()):
        return False
    longest = min(_LONGEST_LINE, _LONGEST_TROUBLES // len(troubles))
    lines = [f"cenote-pipeline: {_inert(subject, 200)} needs a look."]
    lines += [_inert(trouble.text, longest) for trouble in troubles]
    try:
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError
        body = json.dumps(_shaped(urlsplit(url).path, lines)).encode()
        headers = {"Content-Type": "application/json", "User-Agent": "cenote-pipeline"}
        build_opener(_PostAgain).open(Request(url, body, headers), timeout=TIMEOUT_SECONDS).close()
    except HTTPError as answer:
        cause = f"it answered with status {answer.code}"
    except (ValueError, HTTPException):
        cause = "it is not the http:// or https:// address of a web server"
    except OSError as error:
        cause = f"it cannot be reached ({type(getattr(error, 'reason', error)).__name__})"
    else:
        return True
    warn(f"The message to {URL_VARIABLE} was not delivered: {cause}.")
    return False


class _PostAgain(HTTPRedirectHandler):
    """urllib's own would follow with a GET that has no body, and take its answer for success."""

    def redirect_request(self, req: Request, *answer: Any) -> Request | None:
        _, status, _, _, target = answer
        if status in _MOVED and urlsplit(target).scheme in ("https", req.type):
            return Request(target, req.data, req.headers)
        return None


def _shaped(path: str, lines: list[str]) -> dict[str, object]:
    """In the form that the tool takes whose addresses have such a path."""
    text = "\n".join(lines)
    if _DISCORD_PATH.fullmatch(path):
        return {"content": text, "allowed_mentions": {"parse": []}}
    if not _TEAMS_PATH.fullmatch(path):
        return {"text": text}
    # A text run is the one part of a card in which Teams obeys no Markdown.
    runs = [{"type": "TextRun", "text": line.replace("`", "")} for line in lines]
    blocks = [{"type": "RichTextBlock", "inlines": [run]} for run in runs]
    card = {"type": "AdaptiveCard", "version": "1.2", "body": blocks}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment], "text": text}


def _inert(text: str, longest: int) -> str:
    """One line of code, in which a file's name can neither format nor link nor mention."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:longest])[:longest]
    return f"`{text.translate(_LOOK_ALIKES).replace('://', ':∕∕')}`"
