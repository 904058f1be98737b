"""What site generators add to Markdown, and a mistake that writers often make, as plain text."""

import re

OPENINGS = frozenset(["**", "::", "!!", "??", "im", "{{", "{%", "{:", "[T", "##", "| "])
"""A paragraph that starts otherwise, and does not end in `:::`, needs no rewriting."""

_CALLOUT = re.compile(
    r"(?::::++|!!!|\?\?\?\+?) ?\{?\.?([a-z]++)\}?(?:\[([^\]]*+)\]| \"([^\"]*+)\")?"
)
_LOOSE_BOLD = re.compile(r"\*\* ?(\w[^*\n]{0,100}?) *+\*\*( ?) *+")
_DIRECTIVES = re.compile(
    r"(?>(?:(?:import [\w{}*, ]{1,200} from [\"'][^\"']++[\"'];?|\{\{[<%][^{}]*+\}\}|\{%[^{}]*+\}"
    r"|\{:[^{}]*+\}|\[TOC\])\s*+)+)"
)


def is_directive(paragraph: str) -> bool:
    """Whether a paragraph only instructs a generator, as an MDX import or a Hugo shortcode does."""
    return _DIRECTIVES.fullmatch(paragraph) is not None


def rewritten(paragraph: str) -> str:
    """`:::tip` and `!!! tip` become `Tip:`, and `** bold **` with spaces loses its stars."""
    if paragraph.endswith(":::"):
        paragraph = paragraph.rstrip(":")
    if callout := _CALLOUT.match(paragraph):
        title = callout[2] or callout[3] or callout[1].capitalize()
        return f"{title}:{paragraph[callout.end() :]}"
    if bold := _LOOSE_BOLD.match(paragraph):
        return bold[1] + bold[2] + paragraph[bold.end() :]
    return paragraph
