"""What is filled in on a form. Viewers show it, but it is no part of the page's own text."""

from liteparse.types import FormField

from cenote_pipeline.extraction.layout.page import Line

_PASSWORD = 1 << 13  # a field's flag


def filled_in(fields: list[FormField], drawn: list[Line]) -> list[Line]:
    """Each field's value where the field is, unless the page already draws it there."""
    values = (value for field in fields if (value := _value(field)))
    return [value for value in values if not any(_repeats(value, other) for other in drawn)]


def _value(field: FormField) -> Line | None:
    if field.type in ("checkbox", "radio"):
        text = "[x]" if field.checked else "[ ]"
    elif field.type in ("text", "combobox", "listbox") and not field.field_flags & _PASSWORD:
        text = " ".join((", ".join(field.selected_options) or field.value or "").split())
    else:
        return None
    if not text or not (box := field.rect) or box.width <= 0:
        return None
    top = box.y + max(0, min(box.height, 24) - 10) / 2
    return Line(
        box.x + 2, top, box.x + 2 + min(box.width, 5 * len(text)), top + 10, text, 10, plain=True
    )


def _repeats(value: Line, drawn: Line) -> bool:
    is_near = abs(drawn.top - value.top) < 10 and drawn.left - 10 < value.left < drawn.right
    return is_near and (value.text in drawn.text or value.text.startswith(drawn.text))
