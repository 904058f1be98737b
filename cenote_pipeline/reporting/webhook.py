"""One message to a chat tool about a run that needs a look."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from cenote_pipeline.errors import CenoteError, message_of
from cenote_pipeline.lake.attempts import amend_attempt, last_attempt
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.reporting.troubles import GRAVE, KNOWN, Trouble, troubles_of

URL_VARIABLE = "CENOTE_WEBHOOK_URL"
TIMEOUT_SECONDS = 10
_LONGEST_LINE = 600
"""Characters. Chat tools refuse or cut a message of a few thousand."""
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
    lines = [f"cenote-pipeline: {_inert(subject)} needs a look."]
    lines += [_inert(trouble.text) for trouble in troubles]
    body = json.dumps({"text": "\n".join(lines)}).encode()
    try:
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError
        headers = {"Content-Type": "application/json", "User-Agent": "cenote-pipeline"}
        urlopen(Request(url, body, headers), timeout=TIMEOUT_SECONDS).close()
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


def _inert(text: str) -> str:
    """One line of code, in which a file's name can neither format nor link nor mention."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:_LONGEST_LINE])
    return f"`{text.translate(_LOOK_ALIKES).replace('://', ':∕∕')}`"
