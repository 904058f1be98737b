"""Seeded texts for the chunking tests and benchmarks: ordinary prose, and awkward mixtures."""

from random import Random

_SYLLABLES = ("ba", "co", "di", "fen", "gar", "hol", "ki", "lum", "mar", "nor", "pel", "ros", "sil")
_COMMON = ("the", "of", "and", "a", "to", "in", "is", "that", "for", "with", "on", "as")
_AWKWARD = (
    *("👩🏽‍🚒", "🇩🇪", "e\u0301", "क्षि", "渡轮", "。", "؟", "\ud800", "<|endoftext|>", "x" * 90),
    *("\t", "   ", "\n", "\n\n", "\r\n", ". ", ", ", "e.g. ", "3.14"),
    *(" | ", "```", "# ", "- ", "1. ", "::", "===="),
)


def sentence(chance: Random, topic: list[str] | None = None) -> str:
    topic = topic or vocabulary(chance)
    words = [chance.choice(chance.choice((topic, _COMMON))) for _ in range(chance.randint(6, 18))]
    return f"{' '.join(words).capitalize()} {chance.choice(topic)}."


def vocabulary(chance: Random) -> list[str]:
    return ["".join(chance.choices(_SYLLABLES, k=3)) for _ in range(12)]


def paragraph(chance: Random, sentences: int = 0) -> str:
    topic = vocabulary(chance)
    return " ".join(sentence(chance, topic) for _ in range(sentences or chance.randint(1, 7)))


def prose(seed: int, paragraphs: int) -> str:
    chance = Random(seed)
    return "\n\n".join(paragraph(chance) for _ in range(paragraphs))


def markdown(seed: int, blocks: int) -> str:
    """Headings, paragraphs, lists, tables and code."""
    chance = Random(seed)

    def lines(line: str) -> str:
        count = chance.choice((2, 5, 30))
        return "\n".join(line.format(*vocabulary(chance)) for _ in range(count))

    kinds = (
        lambda: f"{'#' * chance.randint(1, 4)} {' '.join(vocabulary(chance)[:2]).title()}",
        lambda: paragraph(chance),
        lambda: paragraph(chance, chance.choice((1, 4, 25))),
        lambda: "These are needed:\n\n" + lines("- {} with {}"),
        lambda: "| Name | Place |\n| --- | --- |\n" + lines("| {} | {} {} |"),
        lambda: "```python\n" + lines("def {0}({1}):\n    return {1} + {2}\n") + "```",
    )
    return "\n\n".join(chance.choice(kinds)() for _ in range(blocks))


def awkward(seed: int) -> str:
    """Ordinary text with odd characters, stray marks and long unbroken runs all through it."""
    chance = Random(seed)
    parts = (
        lambda: chance.choice(_AWKWARD),
        lambda: chance.choice(_AWKWARD),
        lambda: chance.choice(_AWKWARD) * chance.randint(2, 40),
        lambda: sentence(chance),
        lambda: f"\n\n{markdown(chance.random(), 1)[:600]}\n\n",
        lambda: f"\n\n## {sentence(chance) * chance.choice((1, 6))}\n",
    )
    return "".join(chance.choice(parts)() for _ in range(chance.randint(1, 25)))
