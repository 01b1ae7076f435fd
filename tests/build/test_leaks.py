"""What a student could dig out of a release."""

import gzip
import io
import tarfile
import zipfile

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbconvert import HTMLExporter, LatexExporter
from nbformat.v4 import new_notebook

from fairmark.build.compile import compile_assignment
from fairmark.build.leaks import find_leaks
from fairmark.build.markers import find_marker
from fairmark.course.folder import Course
from fairmark.judge.graders import Graders
from tests.classroom import Classroom, cell

ROWS = [f"{n},{n * 37 % 101},{n % 2}" for n in range(40)]


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = Classroom.classic(tmp_path_factory.mktemp("leaks"), release=False)
    (room.root / "graders").mkdir()
    (room.root / "graders" / "held_out.csv").write_text("\n".join(ROWS))
    return room


def leaks(room, content):
    course = Course.open(room.root)
    graders = Graders(room.root, 0, {}, [])
    return list(find_leaks(course, compile_assignment(course, "hw"), {"extra": content}, graders))


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner", data)
    return buffer.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:xz") as archive:
        member = tarfile.TarInfo("inner")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def as_pdf(notebook):
    from matplotlib.figure import Figure

    figure = Figure()
    figure.text(0, 0.5, cell(notebook, "root").source)
    figure.savefig(buffer := io.BytesIO(), format="pdf")
    return buffer.getvalue()


def code_only(notebook):
    return new_notebook(cells=[each for each in notebook.cells if each.cell_type == "code"])


FORMS = {
    "html": lambda nb: HTMLExporter().from_notebook_node(nb)[0].encode(),
    "latex": lambda nb: LatexExporter().from_notebook_node(code_only(nb))[0].encode(),
    "pdf": as_pdf,
    "zip": lambda nb: zipped(nbformat.writes(nb).encode()),
    "nested": lambda nb: tarred(zipped(gzip.compress(nbformat.writes(nb).encode()))),
    "utf-16": lambda nb: cell(nb, "root").source.encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_export_or_archive_of_the_source_is_found(room, form):
    assert "would be released with" in leaks(room, FORMS[form](nbformat.read(room.source, 4)))[0]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(ROWS).encode(),
        zipped("\r\n".join(ROWS).replace(",", ";")),
        "\n".join(["1,2,3", *ROWS[::-1]]).encode(),
    ],
    ids=["copy", "saved again", "among other rows"],
)
def test_hidden_data_is_found(room, content):
    (leak,) = leaks(room, content)
    assert "graders/held_out.csv" in leak


def test_innocent_files_pass(room):
    for content in (zipped("\n".join(ROWS[:10])), b"PK\x03\x04 broken", b"\x1f\x8b broken", b"%PDF", b""):
        assert leaks(room, content) == []


def test_archives_too_deep_to_check_are_refused(room):
    content = b"x"
    for _ in range(7):
        content = zipped(content)
    assert "too much to check" in leaks(room, content)[0]


@pytest.mark.parametrize(
    "line",
    [
        "### START HIDDEN TESTS",
        "  # stop hidden tests",
        "### BEGIN HIDEN TESTS",
        "### BEGIN_SOLUTION ###",
        "x = 1  # End of solution",
        "### HIDDEN TESTS BEGIN",
        "=== BEGIN MARKING SCHEME ===",
        "<!-- begin solution -->",
    ],
)
def test_a_near_miss_is_a_marker(line):
    assert find_marker(f"a = 1\n{line}\nb = 2")


@pytest.mark.parametrize(
    "line",
    [
        "### START CODE HERE ###",
        "# Find solutions",
        "# FIND SOLUTIONS",
        "# hidden tests",
        "We end solutions.",
    ],
)
def test_an_ordinary_comment_is_not(line):
    assert not find_marker(line)


def test_a_doubled_end_marker_is_released_but_a_missing_begin_is_not(classic):
    with classic.editing_source() as source:
        cell(source, "root").source += "\n\n    ### END SOLUTION"
    classic.run("release", "hw", "--force")
    with classic.editing_source() as source:
        cell(source, "root").source += "\n    secret = 1\n    ### END SOLUTION"
    assert "no BEGIN" in classic.refusal("release", "hw", "--force")


def held_out_table():
    rng = np.random.default_rng(0)
    days = pd.date_range("2026-01-01", periods=60)
    return pd.DataFrame(
        {"day": days, "size": rng.random(60), "rooms": rng.integers(0, 3, 60), "sold": days.day % 2}
    )


@pytest.mark.parametrize(
    "is_copy, save",
    [
        (True, lambda table: table.to_csv()),
        (True, lambda table: table.to_csv(index=False, date_format="%d/%m/%Y")),
        (True, lambda table: table.to_csv(index=False, date_format="%d %b %Y %H:%M", header=False)),
        (True, lambda table: table.iloc[:, ::-1].to_csv(sep=";", decimal=",")),
        (True, lambda table: table.sample(frac=1, random_state=0).astype({"sold": float}).to_csv(sep="\t")),
        (True, lambda table: table.to_csv(index=False, float_format="%.3f")),
        (True, lambda table: table.sample(frac=1, random_state=0).to_csv(index=False, float_format="%.3f")),
        (False, lambda table: table.drop(columns="sold").to_csv()),
        (False, lambda table: table.assign(sold=0, other=1).to_csv()),
        (False, lambda table: table.assign(size=table["size"] / 2).to_csv()),
    ],
)
@pytest.mark.parametrize("has_index", [False, True])
def test_a_held_out_table_is_known_however_it_is_saved_again(room, is_copy, save, has_index):
    path = room.root / "graders" / "houses.csv"
    held_out_table().to_csv(path, index=has_index)
    found = leaks(room, save(held_out_table()).encode())
    path.unlink()
    assert (
        found
        == ["extra would be released, and is or holds a copy of graders/houses.csv. Remove it."] * is_copy
    )


@pytest.mark.parametrize("hidden_rows", [100, 800])
def test_another_sample_of_the_same_quantities_is_no_copy(room, hidden_rows):
    rng = np.random.default_rng(0)
    path = room.root / "graders" / "ages.csv"
    pd.DataFrame({"age": rng.integers(18, 80, hidden_rows)}).to_csv(path)
    training = pd.DataFrame({"height": rng.random(800).round(1), "age": rng.integers(18, 80, 800)})
    found = leaks(room, training.to_csv(index=False).encode())
    path.unlink()
    assert found == []
