import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairmark.notebook.packed_cell import cell_source, picture_address, without_packing

PACKED = cell_source(random.Random(0).randbytes(3010))
LINES = PACKED.split("\n")
MINE = 'import zlib\n\ntry:\n    text = str("""\nx\n""")\nexcept Exception:\n    pass'


@pytest.mark.parametrize(
    "damaged",
    [
        PACKED,
        "\n".join(f"# {line}" for line in LINES),
        "\n".join(f"    {line}" for line in LINES),
        "\n".join(line.strip() for line in LINES),
        "\n\n".join(LINES),
        PACKED.replace("packed_zip.read", "packed_zip.red").replace("@title", "title"),
        PACKED[:3000] + "oops, typed here" + PACKED[3000:],
        PACKED[:3000] + "\n" + PACKED[3000:],
        PACKED * 2,
    ],
    ids=range(9),
)
def test_a_damaged_packed_cell_leaves_nothing(damaged):
    assert without_packing(damaged) is None


def test_a_cell_cut_short_anywhere_leaves_nothing():
    for end in range(len(LINES[0]), len(PACKED), 7):
        assert without_packing(PACKED[:end]) is None, PACKED[:end][-80:]


def test_both_halves_of_a_split_cell_leave_nothing():
    for cut in range(1, len(LINES)):
        assert without_packing("\n".join(LINES[:cut])) is None
        assert without_packing("\n".join(LINES[cut:])) is None, cut


@pytest.mark.parametrize("cut", [0, 2, len(LINES) - 3, len(LINES)])
def test_what_a_student_added_is_kept(cut):
    assert without_packing("\n".join([*LINES[:cut], MINE, *LINES[cut:]])) == MINE


def test_code_typed_at_the_very_start_is_kept():
    assert without_packing("import os" + PACKED) == "import os"


def test_a_students_own_encoded_data_is_kept():
    mine = f'logo = """\n{"QUJD" * 40}\n"""'
    assert without_packing(mine) == mine
    assert without_packing(f"{PACKED}\n{mine}") == mine


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.text())
def test_any_other_cell_is_untouched(source):
    assert without_packing(source) == source


def test_an_embedded_picture_gets_its_address_back():
    address = picture_address("images/é 1.png", "image/png", b"\x89PNG")
    assert without_packing(f"See ![it]({address}).") == "See ![it](images/é 1.png)."
