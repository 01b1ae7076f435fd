import base64
import contextlib
import random

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from fairmark.notebook.compiled import answered
from fairmark.pack import colab
from tests.classroom import FULL, KERNEL, RIGHT, Classroom, classic_cells

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
FILES = {"data/prices é.csv": b"a,b\r\n1,2\r\n", "helpers.py": b"TWO = 2\n", "mine.py": b"", "a b.png": PNG}


def pack(room, to, *flags):
    return room.run("pack", "hw", "--for", "colab", "--to", to, *flags)


def unpack(notebook, folder):
    with contextlib.chdir(folder):
        exec(notebook.cells[0].source, {})
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    pictures = new_markdown_cell('![one](a%20b.png) <img width=9 src="./a%20b.png"> ![gone](x.png)', id="see")
    room = Classroom.classic(
        tmp_path_factory.mktemp("course"),
        'c.Autograde.exclude_overwriting = {"hw": ["mine.py"]}',
        cells=[*classic_cells(), pictures],
        release=False,
    )
    for name, content in FILES.items():
        (room.source.parent / name).parent.mkdir(exist_ok=True)
        (room.source.parent / name).write_bytes(content)
    room.run("release", "hw", "--skip-audit")
    assert "no secret was found" in pack(room, room.root / "colab")
    return room


@pytest.fixture
def packed(room):
    return nbformat.read(room.root / "colab/sheet.ipynb", 4)


def test_the_first_cell_is_collapsed_and_unpacks_the_releases_files(packed, tmp_path):
    nbformat.validate(packed)
    assert packed.cells[0].metadata.cellView == "form" and packed.cells[0].metadata.jupyter.source_hidden
    assert unpack(packed, tmp_path) == FILES


def test_unpacking_loses_nothing_of_a_students(packed, tmp_path):
    (tmp_path / "mine.py").write_text("my work")
    (tmp_path / "helpers.py").write_text("another course's")
    first = unpack(packed, tmp_path)
    assert (first["mine.py"], first["helpers.py"]) == (b"my work", FILES["helpers.py"])
    assert b"another course's" in first.values()
    assert unpack(packed, tmp_path) == first


def test_a_damaged_cell_says_so_and_writes_nothing(packed, tmp_path):
    packed.cells[0].source = packed.cells[0].source.replace("packed:UEsD", "packed:")
    with pytest.raises(ValueError, match="fresh download"):
        unpack(packed, tmp_path)
    assert not list(tmp_path.iterdir())


def test_pictures_ride_in_the_text(packed):
    assert packed.cells[-1].source.count(base64.b64encode(PNG).decode()) == 2
    assert packed.cells[-1].source.endswith("![gone](x.png)")


def test_a_packed_notebook_is_graded_like_the_release_whatever_became_of_its_cell(room, packed):
    whole = packed.cells[0].source
    fates = {"whole": whole, "cut": whole[:-300], "typed-in": whole.replace("packed:", "pack ed:x", 1)}
    fates["mistyped"] = whole.replace(
        "def _unpack_assignment(packed_text):", "def _unpack_asignment(packed_text)"
    )
    for student, source in fates.items():
        notebook = answered(packed, RIGHT)
        notebook.cells[0] = new_code_cell(source)
        room.hand_in(student, notebook)
    notebook = answered(packed, RIGHT)
    room.hand_in("deleted", notebook | {"cells": notebook.cells[1:]})
    notebook = answered(packed, RIGHT | {"square": "def square(x):\n    return times(x, x)"})
    notebook.cells[0].source += "\nfrom operator import mul as times"
    room.hand_in("added-to", notebook)
    room.hand_in("ordinary")
    room.grade()
    room.run("feedback", "hw")

    def texts(student):
        return [cell.source for cell in room.graded_notebook(student).cells]

    for student in [*fates, "deleted"]:
        assert room.result(student) | {"fingerprint": ""} == room.result("ordinary") | {"fingerprint": ""}
        assert texts(student) == texts("ordinary")
    assert room.scores("added-to") == room.scores("ordinary") == FULL
    pages = [page.read_text() for page in room.root.glob("feedback/*/hw/*.html")]
    assert len(pages) == 7 and not any("unpack" in page for page in pages)


def test_the_same_source_gives_the_same_file(room, tmp_path):
    pack(room, tmp_path / "again.ipynb", "--skip-audit")
    assert (tmp_path / "again.ipynb").read_bytes() == (room.root / "colab/sheet.ipynb").read_bytes()


@pytest.mark.parametrize("platform", ["colab", "gradescope"])
@pytest.mark.parametrize("to", ["source/hw/sheet.ipynb", "release/hw/more/x.ipynb"])
def test_the_courses_own_files_are_not_overwritten(room, platform, to):
    assert "another place" in room.refusal("pack", "hw", "--for", platform, "--to", room.root / to)


def test_a_secret_in_a_support_file_is_refused(classic, tmp_path):
    (classic.source.parent / "old.py").write_text("### BEGIN SOLUTION\nx = 1\n### END SOLUTION\n")
    assert "Not packed. old.py" in classic.refusal("pack", "hw", "--for", "colab", "--to", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("size", [colab.MAX_COMPRESSED + 1, colab.MAX_UNCOMPRESSED + 1])
def test_too_much_data_is_refused_by_name(classic, tmp_path, size):
    with (classic.source.parent / "big.bin").open("wb") as file:
        file.write(random.Random(0).randbytes(colab.MAX_COMPRESSED + 1))
        file.truncate(size)
    refusal = classic.refusal("pack", "hw", "--for", "colab", "--to", tmp_path / "out")
    assert "10 MiB" in refusal and "big.bin" in refusal and "sample" in refusal


def test_each_notebook_carries_the_ones_that_it_runs(classic, tmp_path):
    helper = new_notebook(cells=[new_code_cell("HELP = 1")], metadata={"kernelspec": KERNEL})
    nbformat.write(helper, classic.source.with_name("helper.ipynb"))
    with classic.editing_source() as notebook:
        notebook.cells.insert(0, new_code_cell("%run helper.ipynb"))
    assert "a folder" in classic.refusal("pack", "hw", "--for", "colab", "--to", tmp_path / "one.ipynb")
    pack(classic, tmp_path / "out", "--skip-audit")
    (tmp_path / "content").mkdir()
    assert list(unpack(nbformat.read(tmp_path / "out/sheet.ipynb", 4), tmp_path / "content")) == [
        "helper.ipynb"
    ]
    assert len(nbformat.read(tmp_path / "out/helper.ipynb", 4).cells) == 1  # it has nothing to carry
