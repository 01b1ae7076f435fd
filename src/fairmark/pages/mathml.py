"""TeX as MathML, which browsers draw with no script and no download."""

from __future__ import annotations

import html
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

LONGEST_FORMULA = 5000
# Environments that latex2mathml lacks or numbers afresh in each formula, and the nearest that it has.
_NEAREST = {
    **dict.fromkeys(("align", "aligned", "eqnarray", "eqnarray*"), "align*"),
    **dict.fromkeys(("gather", "gather*", "gathered", "multline", "multline*"), "matrix"),
}


@lru_cache(maxsize=2048)
def to_mathml(tex: str, *, block: bool) -> str:
    """HTML that has yet to be sanitised. TeX that cannot be converted is shown as it was typed."""
    if len(tex) <= LONGEST_FORMULA:
        with suppress(Exception):  # the converter raises anything from StopIteration to RecursionError
            return _convert(tex, block)
    return f"<code>{html.escape(tex)}</code>"


def _convert(tex: str, block: bool) -> str:
    tex = re.sub(r"(\\begin|\\end)\{([a-z*]+)\}", lambda m: f"{m[1]}{{{_NEAREST.get(m[2], m[2])}}}", tex)
    tex = re.sub(r"\\mathrm\{([A-Za-z]+)\}", r"{\\text{\1}}", tex)  # else a single letter comes out italic
    tex = re.sub(
        r"\\(?:ln|log|exp|sin|cos|tanh?)(?= +(?!\\left)[\w\\])", r"\g<0>\\,", tex
    )  # TeX's thin space
    if "\\\\" in tex and "\\begin" not in tex and "\\substack" not in tex:
        tex = rf"\begin{{matrix}}{tex}\end{{matrix}}"  # browsers break lines only between a table's rows
    tree = convert_to_element(tex, display="block" if block else "inline")
    for element in tree.iter():
        # The library's own serialiser would turn text into markup.
        text = html.unescape(element.text or "")
        variant = element.get("mathvariant", "normal")
        element.text = text if variant == "normal" else "".join(_styled(c, variant) for c in text)
    return tostring(tree, encoding="unicode", short_empty_elements=False)


def _styled(letter: str, variant: str) -> str:
    """Chromium ignores mathvariant, so use Unicode's bold, script or double-struck letter."""
    style = "BOLD ITALIC" if variant == "bold-italic" else variant.upper()
    name = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(letter, ""))
    for candidate in (f"MATHEMATICAL {style} {name}", f"{style} {name}"):
        with suppress(KeyError):
            return unicodedata.lookup(candidate)
    return letter
