"""Finds text that is in no chunk."""

from collections.abc import Sequence

from cenote_pipeline.document.model import Candidate


def lost_spans(text: str, candidates: Sequence[Candidate]) -> list[tuple[int, int]]:
    """The non-blank spans of a document's text that no candidate holds, in order.

    An offset is only a claim: a span counts where its text is in the candidate's content.
    """
    lost, reached = [], 0
    held = sorted((c.start, c.end) for c in candidates if has_its_span(c, text))
    for start, end in [*held, (len(text), len(text))]:
        if body := (gap := text[reached:start]).strip():
            first = reached + len(gap) - len(gap.lstrip())
            lost.append((first, first + len(body)))
        reached = max(reached, end)
    return lost


def has_its_span(candidate: Candidate, text: str) -> bool:
    if candidate.start < 0:
        return False
    body, content = text[candidate.start : candidate.end], candidate.content
    # A chunker of the user's may have changed the spacing.
    return (
        content.endswith(body)
        or body in content
        or "".join(body.split()) in "".join(content.split())
    )
