"""A list's counter as it is printed, by Word's names for the formats."""

from string import ascii_lowercase

from cenote_pipeline.document.numbering import HAN_DIGITS, roman

_ALPHABETS = {
    "lowerLetter": ascii_lowercase,
    "upperLetter": ascii_lowercase.upper(),
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "russianUpper": "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
    "chicago": "*†‡§",
}
_CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"
_SERIES = {
    "decimalEnclosedCircle": _CIRCLED,
    "decimalEnclosedCircleChinese": _CIRCLED,
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテトナニヌネノ",
    "irohaFullWidth": "イロハニホヘトチリヌルヲワカヨタレソツネナラム",
    "ganada": "가나다라마바사아자차카타파하",
    "hebrew1": "אבגדהוזחטי",
    "arabicAbjad": "أبجدهوزحطي",
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "cardinalText": ("One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten"),
    "ordinalText": (
        "First", "Second", "Third", "Fourth", "Fifth",
        "Sixth", "Seventh", "Eighth", "Ninth", "Tenth",
    ),
}  # fmt: skip
_DIGITS = {
    "decimalFullWidth": "０１２３４５６７８９",
    "ideographDigital": HAN_DIGITS,
    "hindiNumbers": "०१२३४५६७८९",
    "thaiNumbers": "๐๑๒๓๔๕๖๗๘๙",
}


def numeral(number: int, style: str) -> str:
    """`number` in a format such as `upperRoman`; in digits where the format has no sign for it."""
    if style == "none":
        return ""
    if style == "decimalZero":
        return f"{number:02}"
    if not 0 < number < 4000:
        return str(number)
    if style in ("lowerRoman", "upperRoman"):
        return roman(number) if style == "lowerRoman" else roman(number).upper()
    if alphabet := _ALPHABETS.get(style):
        rounds, place = divmod(number - 1, len(alphabet))
        return alphabet[place] * (rounds + 1)
    if number <= len(series := _SERIES.get(style, "")):
        return series[number - 1]
    if digits := _DIGITS.get(style):
        return "".join(digits[int(digit)] for digit in str(number))
    if number < 100 and style.startswith(("chineseCount", "japaneseCount", "taiwaneseCount")):
        return _counted(number)
    return _ordinal(number) if style == "ordinal" else str(number)


def _counted(number: int) -> str:
    tens, ones = divmod(number, 10)
    return HAN_DIGITS[tens] * (tens > 1) + "十" * (tens > 0) + HAN_DIGITS[ones] * (ones > 0)


def _ordinal(number: int) -> str:
    endings = {} if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"
