"""Synthetic classes, with and without planted copies."""

import csv
import json
import random

import pytest
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

from benchmarks.synthetic_writers import own_answers, write_class, write_source
from fairmark.course.folder import Course
from fairmark.gradebook.tables import Gradebook
from fairmark.gradebook.teams import record_teams
from fairmark.similarity.code_fingerprints import read_code
from tests.classroom import Classroom

ORIGINAL = """
def spread(values):
    total = 0
    count = len(values)
    for v in values:
        if v > 0:
            total += v * 2
    return total / count
"""
DISGUISED = '''
def spread(xs):
    """My own work."""
    n = len( xs )  # how many
    sum = 0
    for item in xs:
        if 0 < item: sum = sum + 2 * item

    return (sum
            / n)
'''


def values(source):
    return {each.value for each in read_code(source).fingerprints}


def test_a_disguise_changes_no_fingerprint_and_other_logic_does():
    assert values(DISGUISED) == values(ORIGINAL)
    assert values(ORIGINAL.replace("v > 0", "v >= 0")) != values(ORIGINAL)
    assert values(ORIGINAL.replace("total / count", "total / v")) != values(ORIGINAL)


def test_code_that_does_not_parse_is_still_compared():
    broken = ORIGINAL.replace("values:", "values")
    assert values(broken) == values(broken.replace("total", "t") + "# mine") != set()


@pytest.fixture
def room(tmp_path):
    write_source(tmp_path)
    room = Classroom(tmp_path)
    room.run("release", "hw", "--skip-audit")
    return room


def pairs(room):
    output = room.run("similar", "hw", "--to", room.root / "pairs.csv")
    reader = csv.DictReader((room.root / "pairs.csv").read_text(encoding="utf-8-sig").splitlines())
    assert reader.fieldnames == ["student", "other", "score", "evidence"]
    return {frozenset((row["student"], row["other"])): row["evidence"] for row in reader}, output


def test_planted_copies_come_first(room):
    planted = write_class(room.root, 60, 3, seed=1)
    before = (room.root / "gradebook.db").read_bytes()
    found, _ = pairs(room)
    assert set(list(found)[:3]) == planted
    assert all("The same code, apart from names" in found[pair] for pair in planted)
    assert (room.root / "gradebook.db").read_bytes() == before
    assert 'class="rare"' in (room.root / "reports" / "hw-similar.html").read_text()


def test_a_class_with_no_copying_reads_as_one(room):
    write_class(room.root, 60, 0, seed=1)
    for number in range(5):
        room.hand_in(f"blank{number}", room.filled({}))
    room.hand_in("broken", b"{")
    found, output = pairs(room)
    assert len(found) == 10 and all(evidence.startswith("Weaker") for evidence in found.values())
    assert "No pair stands out" in output
    assert "cannot be read: broken" in output


def test_evidence_beyond_the_code(room):
    write_class(room.root, 30, 0, seed=2)
    rng = random.Random(3)
    essay = "<script>" + " ".join(f"word{rng.randrange(999)}" for _ in range(90))
    for name in ("=ids1", "=ids2", "essay1", "essay2"):
        notebook = room.filled(own_answers(rng) | ({"essay": essay} if "essay" in name else {}))
        notebook.cells.append(new_code_cell("", id="9f3c1d2e" if "ids" in name else "cell-9"))
        room.hand_in(name, notebook)
        cell = {"score": 0, "max_score": 1, "behaviour": "odd" if "ids" in name else name}
        result = {"format": 1, "status": "graded", "notes": [], "notebooks": {"sheet": {"mean-check": cell}}}
        room.graded(name).mkdir(parents=True)
        (room.graded(name) / "result.json").write_text(json.dumps(result))
    found, _ = pairs(room)
    assert set(list(found)[:2]) == {frozenset(("'=ids1", "'=ids2")), frozenset(("essay1", "essay2"))}
    assert "same random id" in found[frozenset(("'=ids1", "'=ids2"))]
    assert "same unusual wrong results on mean-check (nobody else)" in found[frozenset(("'=ids1", "'=ids2"))]
    assert "runs of five words" in found[frozenset(("essay1", "essay2"))]
    assert "<script>" not in (room.root / "reports" / "hw-similar.html").read_text()


@pytest.mark.parametrize("students", [0, 1, 2])
def test_a_tiny_class(room, students):
    write_class(room.root, students, 0, seed=0)
    assert not pairs(room)[0]


def test_team_mates_are_not_a_pair(room):
    mates, others = write_class(room.root, 40, 2, seed=1)
    with Gradebook(Course.open(room.root)) as gradebook:
        record_teams(gradebook, "hw", {"blue": sorted(mates)})
    found, _ = pairs(room)
    assert others in found
    assert mates not in found


def test_padding_changes_no_fingerprint():
    padded = ORIGINAL.replace("return total / count", "unused = 0\n    mean = total / count\n    return mean")
    assert values(padded) == values(ORIGINAL)


def test_one_cluster_does_not_hide_another(room, browser):
    write_class(room.root, 30, 0, seed=4)
    rng = random.Random(5)
    for number in range(10):
        room.hand_in(f"ten{number}", room.filled(own_answers(random.Random(6))))
    unusual = dict(list(own_answers(rng).items())[2:5])
    with room.gradebook() as book:
        book.update_or_create_student("two1", first_name="Synthetic", last_name="Second")
    for name in ("two0", "two1"):
        room.hand_in(name, room.filled(own_answers(rng) | unusual))
        cell = {"score": 0, "max_score": 1, "behaviour": "odd", "message": "It divides by n + 1."}
        result = {"format": 1, "status": "graded", "notes": [], "notebooks": {"sheet": {"mean-check": cell}}}
        room.graded(name).mkdir(parents=True)
        (room.graded(name) / "result.json").write_text(json.dumps(result))
    found, output = pairs(room)
    assert "two0 and Synthetic Second (two1)" in output and "(nobody else): It divides by n + 1." in output
    assert f"a group of 10 that are alike: {', '.join(f'ten{n}' for n in range(10))}." in output
    assert frozenset(("two0", "two1")) in list(found)[:2]
    assert frozenset(("ten3", "ten7")) in found
    page = browser.new_page()
    page.goto((room.root / "reports/hw-similar.html").as_uri())
    expect(page.locator("section", has_text="It divides by n + 1.").locator("h2")).to_contain_text(
        "two0 and Synthetic Second (two1)"
    )
    expect(page.get_by_role("heading", name="in a group of 10")).to_be_visible()
