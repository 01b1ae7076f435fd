"""A notebook's cells and outputs as HTML that is safe to put in a page."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from fairmark.notebook.redaction import Redactor, without_terminal_codes
from fairmark.pages.graded import GradedCell
from fairmark.pages.pictures import PICTURE_TYPES, Pictures
from fairmark.pages.prose import markdown_to_html, sanitise, typed_comment
from fairmark.pages.render_budget import RenderBudget

LONGEST_TEXT = 50_000
MOST_OUTPUTS = 12
FIRST_LINES, LAST_LINES, LONGEST_LINE = 25, 15, 500

_PASTED_PICTURE = re.compile(r"data:(image/[\w+]+);base64,([A-Za-z0-9+/=]+)")
_LEXER, _FORMATTER = PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)


@lru_cache(maxsize=128)
def _highlighted(code: str) -> str:
    return highlight(code, _LEXER, _FORMATTER)


def has_plot(cell: GradedCell) -> bool:
    return any(kind in output["data"] for output in cell.outputs for kind in PICTURE_TYPES)


class CellFormatter:
    """Formats the cells of one page, within that page's limits."""

    def __init__(self, folder: Path, redact: Redactor) -> None:
        self._redact = redact
        self._pictures = Pictures(folder, redact)
        self._budget = RenderBudget()

    def source(
        self,
        cell_type: str,
        text: str,
        attachments: Mapping[str, Any] | None = None,
        marked_lines: Collection[int] = (),
    ) -> Markup:
        """`marked_lines` of code, counted from 1, are made to stand out."""
        if cell_type == "markdown":
            return self._prose(text, attachments or {}, markdown_to_html)
        fits = cell_type == "code" and len(text) <= LONGEST_TEXT
        code = self._budget.attempt(lambda: _highlighted(text)) if fits else None
        if not code:
            return _as_typed(text)
        # Pygments closes its tags at the end of each line, so a line can be wrapped.
        lines = [
            f"<mark>{line}</mark>" if n in marked_lines else line
            for n, line in enumerate(code.split("\n"), 1)
        ]
        return Markup('<pre class="code">{}</pre>').format(Markup("\n".join(lines).strip("\n")))

    def comment(self, text: str) -> Markup:
        """A marker's words."""
        shown = self._budget.attempt(lambda: typed_comment(text)) if len(text) <= LONGEST_TEXT else None
        return _as_typed(text) if shown is None else Markup(shown)

    def outputs(self, cell: GradedCell) -> Markup:
        outputs = _join_streams(cell.outputs)
        # The last is kept, as that is where an error is.
        parts = [self._output(output) for output in outputs[:-1][: MOST_OUTPUTS - 1] + outputs[-1:]]
        if len(outputs) > MOST_OUTPUTS:
            note = Markup('<p class="muted">{} more outputs are not shown.</p>')
            parts.insert(-1, note.format(len(outputs) - MOST_OUTPUTS))
        return Markup().join(parts)

    def _output(self, output: dict[str, Any]) -> Markup:
        data = output["data"]
        if output.get("output_type") == "error":
            summary = f"{output.get('ename')}: {output.get('evalue')}"
            return self._printed("\n".join(map(str, output.get("traceback") or [summary])), "output error")
        if any(kind in data for kind in PICTURE_TYPES):
            return Markup('<img class="plot" alt="A plot" src="{}">').format(self._pictures.from_bundle(data))
        for kind, convert in (
            ("text/latex", _latex),
            ("text/markdown", markdown_to_html),
            ("text/html", str),
        ):
            if text := data.get(kind, ""):
                words = html.unescape(re.sub(r"<[^<>]*>", "", text))
                if self._redact.holds_secret(text) or self._redact.holds_secret(words):
                    return self._printed(words)
                if len(_PASTED_PICTURE.sub("", text)) <= LONGEST_TEXT:
                    return self._prose(self._redact.without_paths(text), {}, convert)
        return self._printed(output["text"] or data.get("text/plain", ""))

    def _printed(self, text: str, style: str = "output") -> Markup:
        # A progress bar returns to the start of its line many times. Only its last state was visible.
        lines = [line.rstrip("\r").rpartition("\r")[2] for line in text.strip("\n").split("\n")]
        if (extra := len(lines) - FIRST_LINES - LAST_LINES) > 1:
            lines[FIRST_LINES:-LAST_LINES] = [f"… {extra:,} lines not shown …"]
        # Lines are shortened after redaction, which would not know half a secret.
        lines = self._redact("\n".join(lines)).split("\n")
        shown = "\n".join(line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…" for line in lines)
        return Markup('<pre class="{}">{}</pre>').format(style, shown) if shown.strip() else Markup()

    def _prose(self, text: str, attachments: Mapping[str, Any], convert: Callable[[str], str]) -> Markup:
        attached = dict(attachments)

        def attach(picture: re.Match[str]) -> str:
            name = f"pasted-{len(attached)}"
            attached[name] = {picture[1]: picture[2]}
            return f"attachment:{name}"

        # Colab pastes an image into the text itself, which should not count towards its length.
        text = _PASTED_PICTURE.sub(attach, text)
        fragment = self._budget.attempt(lambda: convert(text)) if len(text) <= LONGEST_TEXT else None
        if fragment is None:
            return _as_typed(text)
        with self._budget.charged():
            safe = sanitise(fragment, lambda address: self._pictures.from_address(address, attached))
        return Markup('<div class="prose">{}</div>').format(Markup(safe))


def _latex(text: str) -> str:
    return markdown_to_html(text if "$" in text or "\\begin" in text else f"$${text}$$")


def _as_typed(text: str) -> Markup:
    rest = f"\n… {len(text) - LONGEST_TEXT:,} more characters not shown" if len(text) > LONGEST_TEXT else ""
    return Markup('<pre class="code">{}{}</pre>').format(without_terminal_codes(text[:LONGEST_TEXT]), rest)


def _join_streams(outputs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    joined: list[dict[str, Any]] = []
    for is_stream, run in groupby(outputs, key=lambda output: output.get("output_type") == "stream"):
        if is_stream:
            joined.append({"text": "".join(output["text"] for output in run), "data": {}})
        else:
            joined.extend(run)
    return joined
