import base64
import json
from itertools import pairwise

import pytest

from fairmark.notebook.redaction import Redactor
from fairmark.pages import pictures
from fairmark.pages import render_budget as render_budget
from fairmark.pages.cells import CellFormatter
from fairmark.pages.graded import read_cells

SECRET = "assert double(21) == 42"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(100)
ENCODED = base64.b64encode(PNG).decode()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "graded" / "figures").mkdir(parents=True)
    return tmp_path / "graded"


@pytest.fixture
def formatter(folder):
    return CellFormatter(folder, Redactor([SECRET], folder))


@pytest.fixture
def show(folder, formatter):
    def show(*outputs):
        cell = {"cell_type": "code", "source": "", "metadata": {}, "outputs": outputs}
        (folder / "n.ipynb").write_text(json.dumps({"cells": [cell]}))
        return formatter.outputs(read_cells(folder, "n")[0])

    return show


def stream(text):
    return {"output_type": "stream", "name": "stdout", "text": text}


def display(kind, data):
    return {"output_type": "display_data", "data": {kind: data}}


@pytest.mark.parametrize(
    "text",
    [
        "![](attachment:my%20plot.png)",
        "![](figures/a%20b.png)",
        "<img src='./figures/a b.png'>",
        f"![](data:image/png;base64,{ENCODED})",
    ],
)
def test_a_picture_is_inlined(folder, formatter, text):
    (folder / "figures" / "a b.png").write_bytes(PNG)
    page = formatter.source("markdown", text, {"my plot.png": {"image/png": ENCODED}})
    assert f"data:image/png;base64,{ENCODED}" in page


def test_a_large_pasted_picture_does_not_count_as_text(formatter):
    large = base64.b64encode(PNG + bytes(200_000)).decode()
    page = formatter.source("markdown", f"**see** ![](data:image/png;base64,{large})")
    assert large in page
    assert "<strong>see</strong>" in page


@pytest.mark.parametrize(
    "address", ["../out.png", "{outside}/out.png", "link.png", "up/out.png", "tests.png", "none.png", "a%00"]
)
def test_only_a_picture_in_the_folder_is_read(folder, formatter, address):
    (folder.parent / "out.png").write_bytes(PNG)
    (folder / "link.png").symlink_to(folder.parent / "out.png")
    (folder / "up").symlink_to(folder.parent)
    (folder / "tests.png").write_text(json.dumps({"source": SECRET, "output": "<svg/>"}))
    assert pictures.LEFT_OUT in formatter.source("markdown", f"![]({address.format(outside=folder.parent)})")


def test_pictures_stop_when_the_page_is_full(folder, monkeypatch):
    monkeypatch.setattr(pictures, "BYTES_PER_PAGE", 2 * len(PNG))
    (folder / "a.png").write_bytes(PNG)
    page = CellFormatter(folder, Redactor([], folder)).source("markdown", "![](a.png)" * 5)
    assert (page.count(ENCODED), page.count(pictures.LEFT_OUT)) == (2, 3)


@pytest.mark.parametrize(
    "outputs",
    [
        [stream(SECRET[:9]), stream(SECRET[9:])],
        [stream("x" * 490 + SECRET)],
        [display("text/html", "<b>assert</b> double(21) &#61;= 42")],
        [display("text/markdown", f"`{SECRET}`")],
        [{"output_type": "error", "ename": "E", "evalue": SECRET, "traceback": []}],
    ],
)
def test_no_kind_of_output_shows_a_hidden_line(show, outputs):
    assert show(*outputs) == show(stream(SECRET)).replace("output", "output error", "ename" in outputs[0])
    assert "assert" not in show(*outputs)


def test_an_svg_is_redacted_too(show):
    page = show(display("image/svg+xml", f"<svg>\n<text>{SECRET}</text>\n<text>kept</text></svg>"))
    drawn = base64.b64decode(page.split("base64,")[1].split('"')[0]).decode()
    assert "kept" in drawn
    assert "assert" not in drawn


def test_long_output_keeps_its_start_and_its_end(show):
    page = show(stream("".join(f"line {n}\n" for n in range(10_000))), *[display("text/plain", "again")] * 99)
    assert all(part in page for part in ("line 0\n", "line 9999", "9,960 lines not shown", "88 more outputs"))
    assert len(page) < 2000


def test_a_progress_bar_shows_its_last_state(show):
    assert ">100%<" in show(stream("10%\r50%\r100%\r\n"))


def test_tex_that_expands_hugely_is_shown_as_typed(formatter, monkeypatch):
    monkeypatch.setattr(render_budget, "SECONDS_PER_CELL", 0.05)
    # Each macro is seven of the one before. That ends after some seconds, should the limit ever fail.
    names = [rf"\m{letter}" for letter in "abcdefg"]
    macros = "".join(rf"\newcommand{{{name}}}{{{f'{{{inner}}}' * 7}}}" for inner, name in pairwise(names))
    page = formatter.source("markdown", rf"$\newcommand{{\ma}}{{x}}{macros}{names[-1]}$")
    assert page.startswith('<pre class="code">$\\newcommand')
    assert "<math" in formatter.source("markdown", "$x$")


def test_a_page_that_has_used_its_time_is_plain(folder, monkeypatch):
    monkeypatch.setattr(render_budget, "SECONDS_PER_PAGE", 0)
    page = CellFormatter(folder, Redactor([], folder)).source("markdown", "<b>$x$")
    assert page == '<pre class="code">&lt;b&gt;$x$</pre>'


@pytest.mark.parametrize("text", ["$" + "{" * 2000 + "x$", "> " * 2000 + "x", "*x " * 100_000], ids=len)
def test_deep_or_huge_markdown_is_still_shown(formatter, text):
    page = formatter.source("markdown", text)
    assert "x" in page.removeprefix("<pre")
    assert len(page) < 60_000
