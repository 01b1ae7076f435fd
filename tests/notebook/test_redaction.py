import json
from pathlib import Path

import pytest

from fairmark.notebook.redaction import WITHHELD, Redactor

SECRET = "assert greet('é') == \"a<b\\n\""
redact = Redactor([SECRET, "n = 7"], Path("/srv/my course"))


@pytest.mark.parametrize(
    "printed",
    [
        f"----> 4 {SECRET}",
        SECRET.replace("assert", "\x1b[32massert\x1b[0m"),
        repr([f"first\n{SECRET}"]),
        json.dumps({"source": SECRET}),
    ],
)
def test_a_hidden_line_is_withheld_however_it_is_printed(printed):
    assert redact(f"before\n{printed}\nafter") == f"before\n{WITHHELD}\nafter"


def test_a_hidden_line_wrapped_over_two_takes_the_whole_output():
    assert redact(f"{SECRET[:12]}\n{SECRET[12:]}") == WITHHELD


def test_a_short_hidden_line_is_withheld_only_beside_a_long_one():
    assert redact("n = 7") == "n = 7"
    assert redact(f"n = 7\n{SECRET}") == f"{WITHHELD}\n{WITHHELD}"


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        ("File /opt/env/lib/numpy/core.py:12, in f", "File …/core.py:12, in f"),
        ("File ~/env/lib/core.py:12", "File …/core.py:12"),
        ("No such file: '/srv/my course/graders/a.py'", "No such file: '…/a.py'"),
        ("/home/teacher", "…"),
        ("/usr/bin:/usr/local/bin", "…:…"),
        ("file:///var/data/x.csv", "…/x.csv"),
    ],
)
def test_a_path_is_cut_to_its_file_name(printed, shown):
    assert redact(printed) == shown


@pytest.mark.parametrize(
    "text", ["1/2/3", "(a + b)/len/two", "https://numpy.org/doc/stable/", "data/train/x.csv", "<b>x</b></td>"]
)
def test_what_only_looks_like_a_path_is_left(text):
    assert redact(text) == text
