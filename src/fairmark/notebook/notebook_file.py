"""Reading a student's notebook, whatever saved it, into cells of a known shape."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import nbformat

from fairmark.basics.errors import Unreadable
from fairmark.notebook.packed_cell import without_packing
from fairmark.runner.outputs import shallow
from fairmark.runner.policy import MIB

MAX_BYTES = 200 * MIB
MAX_CELLS = 5_000
MAX_CODE = 10 * MIB
MAX_NESTING = 100
_MAX_METADATA = 20_000
_MERGE_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)
_OTHER_FORMATS = {
    b"%PDF": "a PDF",
    b"PK\x03\x04": "a zip archive or an office document",
    b"<!doctype": "a web page",
    b"<html": "a web page",
}
# Left out of the metadata that is kept: what nbformat would check, and what describes an earlier run.
_DROPPED = (
    *("name", "collapsed", "scrolled", "execution", "jupyter", "format", "tags", "nbgrader"),
    *("kernelspec", "language_info", "widgets", "title", "authors", "orig_nbformat", "orig_nbformat_minor"),
    *("signature", "trusted"),
)


@dataclass
class SubmittedCell:
    cell_type: str
    source: str
    id: str = ""
    marking: dict[str, Any] = field(default_factory=dict)  # metadata.nbgrader, as it was found
    metadata: dict[str, Any] = field(default_factory=dict)  # the rest
    attachments: dict[str, Any] = field(default_factory=dict)

    @property
    def tag(self) -> str:
        name = self.marking.get("grade_id")
        return name if isinstance(name, str) else ""


@dataclass
class StudentNotebook:
    cells: list[SubmittedCell]
    metadata: dict[str, Any] = field(default_factory=dict)


def read_notebook(path: Path) -> StudentNotebook:
    """Raises Unreadable with a phrase that follows the file's name."""
    if path.stat().st_size > MAX_BYTES:
        raise Unreadable(f"is larger than {MAX_BYTES // MIB} MiB")
    data = path.read_bytes()
    try:
        parsed = json.loads(data, strict=False)
    except RecursionError:
        raise Unreadable(f"is nested more than {MAX_NESTING} deep") from None
    except ValueError as error:
        raise Unreadable(_why_not_json(data, error)) from None
    return parse_notebook(parsed)


def surviving_cells(path: Path) -> list[SubmittedCell]:
    """Of a damaged notebook, those that are still whole. They are for a person to read, and are never run."""
    with path.open("rb") as file:
        text = file.read(MAX_BYTES).decode(errors="replace")
    decoder = json.JSONDecoder(strict=False)
    cells: list[SubmittedCell] = []
    before_cell = re.compile(r'"cells"\s*:\s*\[\s*').search(text)
    with suppress(ValueError, RecursionError):
        while before_cell and len(cells) < MAX_CELLS:
            cell, end = decoder.raw_decode(text, before_cell.end())
            if not isinstance(cell, dict) or not shallow(cell, MAX_NESTING):
                break
            cells.append(_cell(cell))
            before_cell = re.compile(r"\s*,\s*").match(text, end)
    return cells


def _why_not_json(data: bytes, error: ValueError) -> str:
    start = data[:1024].removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start:
        return "is empty"
    for magic, kind in _OTHER_FORMATS.items():
        if start.lower().startswith(magic.lower()):
            return f"is {kind}, not a notebook"
    if _MERGE_MARKER.search(data):
        return "has merge conflict markers (<<<<<<<) in it"
    if isinstance(error, UnicodeDecodeError) and error.end < len(data):
        return "is not UTF-8 text"
    if not start.startswith(b"{"):
        return "is not a notebook"
    line = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
    return f"is truncated or damaged: its JSON breaks off{line}"


def parse_notebook(parsed: Any) -> StudentNotebook:
    if not shallow(parsed, MAX_NESTING):
        raise Unreadable(f"is nested more than {MAX_NESTING} deep")
    if isinstance(parsed, dict) and "worksheets" in parsed:
        try:
            parsed = nbformat.convert(nbformat.reader.reads(json.dumps(parsed)), 4)
        except Exception:
            raise Unreadable("is in an old notebook format that could not be converted") from None
    cells = parsed.get("cells") if isinstance(parsed, dict) else None
    if not isinstance(cells, list):
        raise Unreadable("is not a notebook: it has no list of cells")
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"has more than {MAX_CELLS:,} cells")
    read = (_cell(cell) for cell in cells if isinstance(cell, dict))
    kept = [replace(cell, source=text) for cell in read if (text := without_packing(cell.source)) is not None]
    notebook = StudentNotebook(kept, _metadata(parsed))
    if sum(len(cell.source) for cell in notebook.cells if cell.cell_type == "code") > MAX_CODE:
        raise Unreadable(f"holds more than {MAX_CODE // MIB} MiB of code")
    return notebook


def _cell(raw: dict[str, Any]) -> SubmittedCell:
    kind = raw.get("cell_type")
    kind = kind if kind in ("code", "markdown", "raw") else "code" if "outputs" in raw else "markdown"
    stored, metadata = _dict(raw.get("metadata")), _metadata(raw)
    if isinstance(tags := stored.get("tags"), list):
        valid = (_text(tag) for tag in tags[:100] if isinstance(tag, str) and tag and "," not in tag)
        metadata["tags"] = list(dict.fromkeys(valid))
    attachments = {
        _text(name): {_text(mime): _text(data) for mime, data in _dict(bundle).items()}
        for name, bundle in _dict(raw.get("attachments")).items()
    }
    id = _text(raw.get("id") or stored.get("id"))  # Colab keeps ids in the metadata
    return SubmittedCell(
        kind, _text(raw.get("source")), id, _dict(stored.get("nbgrader")), metadata, attachments
    )


def _metadata(owner: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in _dict(owner.get("metadata")).items() if key not in _DROPPED}
    text = json.dumps(kept, ensure_ascii=False)
    return json.loads(_text(text)) if len(text) < _MAX_METADATA else {}


def _dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = "".join(part for part in value if isinstance(part, str))
    return value.encode(errors="replace").decode().replace("\r\n", "\n") if isinstance(value, str) else ""
