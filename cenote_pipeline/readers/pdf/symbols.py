"""The fonts Symbol and Wingdings, whose signs often come as the letters that share their codes."""

_GREEK = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ"
_SYMBOL = {
    **dict(zip([*range(0x41, 0x5B), *range(0x61, 0x7B)], _GREEK, strict=True)),
    **dict(zip(map(ord, "£¥«¬\xad®¯³´¶·¸¹º»ÅÖ×ÛÞ"), "≤∞↔←↑→↓≥×∂•÷≠≡≈⊕√⋅⇔⇒", strict=True)),
}
_PRIVATE = 0xF000  # Word adds this to each code.
IN_SYMBOL = {
    **{_PRIVATE + code: chr(code) for code in b" !#%&()+,-./0123456789:;<=>?[]{|}\xb0\xb1"},
    **{_PRIVATE + code: sign for code, sign in _SYMBOL.items()},
    # The font has these signs too, so they may be meant as they come.
    **{code: sign for code, sign in _SYMBOL.items() if chr(code) not in "¬®×"},
}
IN_WINGDINGS = str.maketrans(
    "\uf0b7\uf0a7\uf0d8\uf076\uf0fc\uf0fb\uf0fe\uf0fd\uf078\uf0a8", "•▪➢❖✓✗☑☒☒☐"
)
