"""Slips in the source that would cost text or a heading, mended before it is parsed."""

import re

_FENCED = re.compile(r"(?s)(\n[ \t]*+(`{3,}+|~{3,}+).*?(?:\n[ \t]*+\2|\Z))")
_TIGHT_SUBHEADING = re.compile(r"\n##(?=#{0,4}+[^\s#])")
_TIGHT_HEADING = re.compile(r"(\n#{2,6}+|\A\n+#)\u3000?(?=[^\W\d_])")
_RULE_ROW = re.compile(r"\n(?=[^\n]*\|)(?=[^\n]*-)[-:| ]{3,}+(?=\n)")
_ROWS = re.compile(r"(?:\n(?![#>`])[^\n|]*+\|[^\n]*+)*+")
_PIPE = re.compile(r"(?<!\\)\|")
_CODE_SPAN = re.compile(r"`[^`\n]*+`")


def mended(source: str) -> str:
    """The source with a space after `##`, and with tables that lose no cell. Code is left alone."""
    has_table = "|" in source and ("-|" in source or "- |" in source or "|:-" in source)
    has_tight_heading = _TIGHT_SUBHEADING.search(source) is not None
    if not has_table and not has_tight_heading:
        return source
    pieces = _FENCED.split(f"\n{source}\n")
    del pieces[2::3]
    if has_tight_heading:
        pieces[::2] = [_TIGHT_HEADING.sub(r"\1 ", prose) for prose in pieces[::2]]
    if has_table:
        pieces[::2] = map(_with_whole_tables, pieces[::2])
    return "".join(pieces)


def _with_whole_tables(prose: str) -> str:
    pieces, reached = [], 0
    for rule in _RULE_ROW.finditer(prose) if "|" in prose else ():
        start = prose.rfind("\n", 0, rule.start()) + 1
        head = prose[start : rule.start()]
        if start > reached and "|" in head and not head.startswith((" ", "\t", "- ", "> ")):
            body = _ROWS.match(prose, rule.end())
            rows = body[0].split("\n")[1:] if body else []
            pieces += prose[reached:start], _table([head, *rows])
            reached = body.end() if body else rule.end()
    return "".join([*pieces, prose[reached:]])


def _table(rows: list[str]) -> str:
    """The parser drops the cells past the header's last, so the header is made as wide as any."""
    width = _width(rows[0])
    rows = [_with_code_escaped(row) if _width(row) > width else row for row in rows]
    widest = max(map(_width, rows))
    head = rows[0].rstrip().removesuffix("|") + " |" * (widest - width + 1)
    return "\n".join([head, "|-" * widest + "|", *rows[1:], ""])


def _width(row: str) -> int:
    inner = row.strip().removeprefix("|").removesuffix("|")
    return inner.count("|") - inner.count("\\|") + 1


def _with_code_escaped(row: str) -> str:
    return _CODE_SPAN.sub(lambda code: _PIPE.sub(r"\\|", code[0]), row)
