"""Markdown with maths as HTML, and the sanitiser that all foreign HTML passes through."""

from __future__ import annotations

import html
import re
from collections.abc import Callable
from functools import lru_cache

import mistune
import nh3
from markupsafe import Markup

from fairmark.pages.mathml import to_mathml

# Addresses are left to the sanitiser, as mistune would drop those of attachments.
_renderer = mistune.HTMLRenderer(escape=False, allow_harmful_protocols=True)
_markdown = mistune.create_markdown(renderer=_renderer, plugins=["table", "strikethrough", "url"])

# As in Jupyter, formulas are lifted out first, or Markdown would read their stars and underscores.
_WITHIN_PARAGRAPH = r"(?:\\.|[^\\$\n`]|\n(?![ \t]*\n))"
_CODE_OR_FORMULA = re.compile(
    r"(?P<fence>```+|~~~+).*?(?P=fence)|(?P<ticks>``?)[^\n]+?(?P=ticks)|\\\$"
    r"|\$\$(?P<block>.+?)\$\$"
    r"|(?P<environment>\\begin\{(?P<name>[a-z]+\*?)\}.*?\\end\{(?P=name)\})"
    rf"|\$(?P<inline>{_WITHIN_PARAGRAPH}+)\$(?!\d)",
    re.DOTALL,
)
_OPEN, _CLOSE = "\ue000", "\ue001"
_LIFTED = re.compile(rf"{_OPEN}(\d+){_CLOSE}")
_LITERAL_OR_LIFTED = re.compile(rf"<code.*?</code>|<[^<>]*>|{_LIFTED.pattern}", re.DOTALL)

# In a comment, stars mean emphasis only around whole words, so `2*p*q` and `z**2 + w**2` stay as they are.
_EMPHASIS_OR_LINK = re.compile(
    r"(?<!\S)(?P<stars>\*\*?)(?P<words>[^\s*](?:[^*\n]*[^\s*(])?)(?P=stars)(?=[.,;:!?]*(?:\s|$))"
    r"|(?<!\S)\[(?P<title>[^\[\]\n]+)\]\((?P<target>https?://[^\s()]+)\)"
    r"|(?P<address>https?://[^\s]*[^\s.,;:!?)])"
)

_MATH_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom", "menclose"),
    *("mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"),
    *("mtable", "mtr", "mtd"),
}
_MATH_ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "stretchy", "fence", "form", "accent"),
    *("largeop", "movablelimits", "linethickness", "minsize", "maxsize", "lspace", "rspace", "width"),
    *("columnalign", "notation"),
}
# No class, id or style, so that a student's HTML cannot pass for a mark or cover one.
_TAGS = (nh3.ALLOWED_TAGS - {"area", "map", "article", "aside", "header", "footer", "nav"}) | _MATH_TAGS
_ATTRIBUTES = {
    "a": {"href", "title"},
    "img": {"src", "alt", "width"},
    "ol": {"start"},
    **{tag: {"colspan", "rowspan"} for tag in ("td", "th")},
    **dict.fromkeys(_MATH_TAGS, _MATH_ATTRIBUTES),
}


@lru_cache(maxsize=256)
def markdown_to_html(text: str) -> str:
    """HTML that has yet to be sanitised."""
    formulas: list[re.Match[str]] = []

    def lift(match: re.Match[str]) -> str:
        if not (match["block"] or match["environment"] or match["inline"]):
            return "&#36;" if match[0] == r"\$" else match[0]
        formulas.append(match)
        return f"{_OPEN}{len(formulas) - 1}{_CLOSE}"

    def put_back(match: re.Match[str]) -> str:
        if match[1] is None:
            return _LIFTED.sub(lambda lifted: html.escape(formulas[int(lifted[1])][0]), match[0])
        formula = formulas[int(match[1])]
        tex = formula["block"] or formula["environment"] or formula["inline"]
        unquoted = re.sub(r"\n> ?", "\n", tex)
        return to_mathml(unquoted, block=not formula["inline"])

    without_formulas = _CODE_OR_FORMULA.sub(lift, text.replace(_OPEN, ""))
    return _LITERAL_OR_LIFTED.sub(put_back, str(_markdown(without_formulas)))


def typed_comment(text: str) -> Markup:
    """A marker's comment as it was typed, safe to put in a page.

    Only `code`, $maths$, links, and *emphasis* or **bold** around whole words are formatted. Full Markdown
    would take `p<y when z>0` for a tag, `__init__` for bold, and "- 1 for the sign" for a list.
    """
    lifted: list[str] = []

    def lift(match: re.Match[str]) -> str:
        if match["fence"]:
            code = re.sub(r"\A\w*\n", "", match[0].strip(match["fence"][0]))
            lifted.append(f"<pre>{html.escape(code.rstrip())}</pre>")
        elif match["ticks"]:
            lifted.append(f"<code>{html.escape(match[0].strip('`'))}</code>")
        elif tex := match["block"] or match["environment"] or match["inline"]:
            lifted.append(to_mathml(tex, block=not match["inline"]))
        else:
            lifted.append("$")
        return f"{_OPEN}{len(lifted) - 1}{_CLOSE}"

    def format_words(match: re.Match[str]) -> str:
        if match["stars"]:
            tag = "strong" if match["stars"] == "**" else "em"
            return f"<{tag}>{match['words']}</{tag}>"
        target = (match["target"] or match["address"]).replace('"', "%22")
        return f'<a href="{target}">{match["title"] or match["address"]}</a>'

    words = html.escape(_CODE_OR_FORMULA.sub(lift, text.strip().replace(_OPEN, "")), quote=False)
    fragment = _LIFTED.sub(lambda match: lifted[int(match[1])], _EMPHASIS_OR_LINK.sub(format_words, words))
    return Markup('<div class="prose typed">{}</div>').format(Markup(_clean_without_pictures(fragment)))


def sanitise(fragment: str, picture: Callable[[str], str]) -> str:
    """`picture` turns an image's address into the data to show in its place."""
    return _clean(fragment, picture) if "<im" in fragment.lower() else _clean_without_pictures(fragment)


@lru_cache(maxsize=256)
def _clean_without_pictures(fragment: str) -> str:
    return _clean(fragment, lambda _: "")


def _clean(fragment: str, picture: Callable[[str], str]) -> str:
    def address(_tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            return picture(value)
        if attribute == "href" and not value.startswith(("https://", "http://", "mailto:")):
            return None
        return value

    return nh3.clean(
        fragment,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=address,
        url_schemes={"http", "https", "mailto", "attachment", "data"},
    )
