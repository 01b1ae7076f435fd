"""The Jinja environment that both pages share, and the writing of a page."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from fairmark.basics.writing import replacing_file
from fairmark.pages.pictures import LEFT_OUT
from fairmark.pages.prose import markdown_to_html, sanitise


def number(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".")


def counted(value: float, noun: str) -> str:
    return f"{number(value)} {noun}{'' if value == 1 else 's'}"


def with_code(text: str) -> Markup:
    """Plain text in which `backticks` mark code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text.strip("\n")))))


@lru_cache(maxsize=512)
def heading(markdown: str) -> Markup:
    """A heading's Markdown, fit to go inside a link."""
    fragment = sanitise(markdown_to_html(f"# {markdown}"), lambda _: LEFT_OUT)
    return Markup(re.sub(r"</?(?:h1|a)(?: [^<>]*)?>", "", fragment).strip())


@cache
def template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("fairmark.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(number=number, counted=counted, with_code=with_code, heading=heading)
    return environment.get_template(name)


def write_page(path: Path, parts: Iterable[str]) -> None:
    """Whole or not at all, as a page may be released at any moment."""
    with replacing_file(path) as file:
        # JSON can hold half a surrogate pair, which UTF-8 cannot.
        file.writelines(part.encode(errors="replace") for part in parts)
