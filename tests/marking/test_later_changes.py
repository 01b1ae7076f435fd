"""What a mark rests on changes after it was given."""

import shutil
from itertools import count

import pytest
from nbformat.v4 import new_markdown_cell

from fairmark.course.folder import Course
from fairmark.marking.assignment import OpenAssignment
from fairmark.web.marking.server import open_site
from tests.classroom import REPOSITORY, Classroom, cell
from tests.killing import killed_at_commit
from tests.marking.marked_class import PROOF, SUM, TEST, Marker, by_hand, in_formgrader, marks_of, rows_of
from tests.pages.reading import text_of


def set_points(room, name, points):
    with room.editing_source() as source:
        cell(source, name).metadata.nbgrader.points = points
    return room.grade()


def resubmit(room, student):
    room.hand_in(student, room.filled({"proof": "On second thoughts, it is false."}))
    room.grade()


def holds(room, student):
    return " ".join(each.reason for each in marks_of(room, student).holds if each.cell == "proof")


def test_when_points_change_rubric_marks_follow_and_typed_ones_are_held(room, markers):
    ta = markers()
    ta.post("rubric", question=PROOF, start="full")
    ta.post("rubric", question=PROOF, new={"text": "Unclear", "points": -1})
    ta.save(ta.open("s01", alone=True), tick=[2])
    ta.save(ta.open("s05"), given=3)
    ta.save(ta.open("s06"), given=0)
    in_formgrader(room, "s07", 2)
    shown_out_of_3 = ta.open("s02", alone=True)
    room.run("mark", "hw", "--to", sheet := room.root / "marks.csv")

    assert "The points have changed since these were marked: proof." in set_points(room, "proof", 6)
    assert (by_hand(room, "s01")[0], holds(room, "s01")) == (5, "")
    assert "`proof` went from 3 to 6 points" in [line["cause"] for line in ta.student("s01")["history"]]
    assert (by_hand(room, "s06")[0], holds(room, "s06")) == (0, "")
    for student in ("s05", "s07"):
        assert "was marked out of 3, and is now worth 6" in holds(room, student)

    # Nor does a score from a page, a sheet or an undo that still has the old points pass for a new one.
    seen = {member["id"]: member["version"] for member in shown_out_of_3["members"]}
    typed = {"score": {"given": 3}, "comment": {"text": "Neat."}}
    assert "now worth 6" in ta.post("save", 422, question=PROOF, seen=seen, outOf=3, **typed)["error"]
    assert any("Neat." in line["cause"] for line in ta.student("s02")["history"])
    sheet.write_text(sheet.read_text("utf-8-sig").replace("s02,proof,,", "s02,proof,3,"))
    assert "is now out of 6" in room.run("mark", "hw", "--from", sheet)
    assert by_hand(room, "s02")[0] is None
    assert "Did not undo" in ta.post("undo")["message"]

    ta.save(ta.open("s05"), given=6)
    assert holds(room, "s05") == ""
    set_points(room, "proof", 7)
    assert "out of 6" in holds(room, "s05") and "out of 3" in holds(room, "s07")
    set_points(room, "proof", 6)
    assert holds(room, "s05") == "" and "out of 3" in holds(room, "s07")


def test_a_rubric_that_adds_up_to_the_old_points_holds_its_marks_until_it_is_edited(room, markers):
    ta = markers()
    turn = ta.open("s05")
    ta.save(turn, tick=[0, 1])
    set_points(room, "proof", 6)
    assert "now worth 6" in holds(room, "s05")
    for item in turn["rubric"]["items"]:
        assert holds(room, "s05")
        ta.post("rubric", question=PROOF, old=item, new=item | {"points": 2 * item["points"]})
    assert (by_hand(room, "s05")[0], holds(room, "s05")) == (6, "")
    ta.post("undo")
    assert holds(room, "s05")


def test_a_new_item_that_makes_up_the_points_frees_no_mark(room, markers):
    ta = markers()
    ta.save(ta.open("s05"), tick=[0, 1])
    set_points(room, "proof", 6)
    ta.post("rubric", question=PROOF, new={"text": "Gives an example", "points": 3})
    assert "now worth 6" in holds(room, "s05")


def test_a_rubric_of_levels_does_not_follow_points_that_it_happens_to_add_up_to(room, markers):
    ta = markers()
    ta.post("rubric", question=PROOF, new={"text": "Flawless", "points": 3})
    ta.save(ta.open("s05"), tick=[2])
    set_points(room, "proof", 6)
    assert "now worth 6" in holds(room, "s05")


def test_a_zero_by_deduction_and_an_adjusted_mark_are_held(room, markers):
    ta = markers()
    ta.post("rubric", question=PROOF, start="full")
    ta.post("rubric", question=PROOF, new={"text": "No attempt", "points": -3})
    ta.save(ta.open("s05"), tick=[2])
    ta.save(ta.open("s06"), tick=[], adjustment=-1.5)
    set_points(room, "proof", 6)
    assert "now worth 6" in holds(room, "s05") and "now worth 6" in holds(room, "s06")


def test_a_bonus_and_a_deduction_that_now_leaves_nothing_are_held(room, markers):
    ta = markers()
    ta.post("rubric", question=TEST, new={"text": "Right idea", "points": 1})
    ta.post("rubric", question=PROOF, start="full")
    ta.post("rubric", question=PROOF, new={"text": "Gaps", "points": -2})
    ta.save(ta.open("s05", TEST, alone=True), tick=[0])
    ta.save(ta.open("s05"), tick=[2])
    set_points(room, "double-check", 4)
    set_points(room, "proof", 2)
    held = [each.cell for each in marks_of(room, "s05").holds if "now worth" in each.reason]
    assert sorted(held) == ["double-check", "proof"]


def test_a_sheet_is_still_good_after_the_course_has_moved(room, tmp_path):
    (folder := room.root / "submitted/s05/hw/figures").mkdir()
    (folder / "proof.png").write_bytes(b"a picture")
    room.grade()
    room.run("mark", "hw", "--to", sheet := tmp_path / "marks.csv")
    sheet.write_text(sheet.read_text("utf-8-sig").replace("s05,proof,,", "s05,proof,2,"))
    moved = Classroom(room.root.rename(tmp_path / "moved"))
    moved.run("mark", "hw", "--from", sheet)
    assert by_hand(moved, "s05")[0] == 2


def test_two_courses_can_share_a_gradebook(tmp_path):
    shared = f"c.CourseDirectory.db_url = 'sqlite:///{tmp_path}/shared.db'"
    rooms = [
        Classroom.classic(
            tmp_path / id, shared, f"c.CourseDirectory.course_id = {id!r}", assignment=f"{id}-hw"
        )
        for id in ("algebra", "biology")
    ]
    for room in rooms:
        room.hand_in("s01")
        room.grade()
    assert all("1 unchanged" in room.grade() for room in rooms)


@pytest.mark.parametrize("order", [1, -1])
def test_scaling_a_rubric_does_not_settle_a_new_attempt(room, markers, order):
    ta = markers()
    turn = ta.open("s05")
    ta.save(turn, tick=[0, 1])
    for step in [lambda: resubmit(room, "s05"), lambda: set_points(room, "proof", 6)][::order]:
        step()
    for item in turn["rubric"]["items"]:
        ta.post("rubric", question=PROOF, old=item, new=item | {"points": 2 * item["points"]})
    with room.gradebook() as book:
        assert book.find_grade("proof", "sheet", "hw", "s05").needs_manual_grade


@pytest.mark.parametrize(
    "change", [lambda room: set_points(room, "proof", 6), lambda room: resubmit(room, "s05")]
)
def test_an_old_sheet_is_known_after_a_newer_one_was_written(room, change):
    old, new = room.root / "old.csv", room.root / "new.csv"
    room.run("mark", "hw", "--to", old)
    change(room)
    room.run("mark", "hw", "--to", new)
    for sheet in (old, new):
        sheet.write_text(sheet.read_text("utf-8-sig").replace("s05,proof,,", "s05,proof,3,"))
    assert "Left out: proof of s05" in room.run("mark", "hw", "--from", old)
    assert by_hand(room, "s05")[0] is None
    new.write_text(new.read_text().replace("s05,proof,3,", "s05,proof,2,"))
    for sheet in (new, old):
        room.run("mark", "hw", "--from", sheet)
        assert by_hand(room, "s05")[0] == 2


def test_a_sheet_that_came_back_before_the_points_changed_is_old_too(room):
    room.run("mark", "hw", "--to", sheet := room.root / "marks.csv")
    blank = sheet.read_text("utf-8-sig")
    sheet.write_text(blank.replace("s05,proof,,", "s05,proof,2,"))
    room.run("mark", "hw", "--from", sheet)
    set_points(room, "proof", 6)
    sheet.write_text(blank.replace("s05,proof,,", "s05,proof,3,"))
    assert "is now out of 6" in room.run("mark", "hw", "--from", sheet)
    assert "out of 3" in holds(room, "s05")


def test_a_comment_from_a_page_with_the_old_points_is_told_of_them(room, markers):
    ta = markers()
    ta.save(ta.open("s05"), given=3)
    seen = {member["id"]: member["version"] for member in ta.open("s05")["members"]}
    set_points(room, "proof", 6)
    reply = ta.post("save", 422, question=PROOF, seen=seen, outOf=3, comment={"text": "Neat."})
    assert "now worth 6" in reply["error"]


def test_a_reworded_question_keeps_its_mark_scheme(room):
    scheme = "=== BEGIN MARK SCHEME ===\n{}\n=== END MARK SCHEME ==="
    with room.editing_source() as source:
        source.cells[-3].source = "## A sum (1 point)\n\nPrint it.\n" + scheme.format("It prints 3.")
        source.cells.insert(-3, new_markdown_cell(scheme.format("No circular proofs.")))
    with OpenAssignment(Course.open(room.root), "hw") as opened:
        schemes = {question.key: question.scheme for question in opened.questions}
    assert schemes[SUM] == "It prints 3."
    assert schemes[PROOF].endswith("says that it is unique.\n\nNo circular proofs.")


def test_points_that_stock_nbgrader_changed_hold_marks_too(room, markers):
    ta = markers()
    ta.save(ta.open("s05"), given=3)
    with room.gradebook() as book:
        book.find_grade_cell("proof", "sheet", "hw").max_score = 6
    set_points(room, "proof", 6)
    assert "out of 3" in holds(room, "s05")


def test_a_rubric_that_starts_from_a_test_follows_its_regrade(room, markers):
    ta = markers()
    ta.post("rubric", question=TEST, new={"text": "Untidy", "points": -0.5})
    ta.save(ta.open("s05", TEST, alone=True), tick=[0])
    assert by_hand(room, "s05", "double-check")[0] == 0
    with room.editing_source() as source:
        cell(source, "double-check").source = "assert double(2) == 4"
    assert "A person set `double-check` to 1.5" in room.grade()
    room.run("feedback", "hw")
    assert "Untidy" in text_of(room.root / "feedback/s05/hw/sheet.html")


def test_a_lost_store_is_refused_until_it_is_restored_or_given_up(room, markers, tmp_path):
    markers().adjust("s01", -1, "Late to the talk")
    shutil.move(room.root / ".fairmark", tmp_path / "kept")
    for command in (
        ["export", "hw", "--to", tmp_path / "a.csv"],
        ["totals", "--to", tmp_path / "b.csv"],
        ["grade", "hw"],
    ):
        assert "Restore the folder .fairmark/" in room.refusal(*map(str, command))
    assert "--without-records" in room.refusal("release", "hw", "--force")
    shutil.copytree(tmp_path / "kept", room.root / ".fairmark", dirs_exist_ok=True)
    assert marks_of(room, "s01").adjustment == -1
    shutil.rmtree(room.root / ".fairmark")
    room.grade("--without-records")
    assert marks_of(room, "s01").adjustment == 0


def test_a_store_that_is_older_than_the_gradebook_is_refused(room, markers, tmp_path):
    store = room.root / ".fairmark/store.db"
    shutil.copy(store, tmp_path / "backup")
    markers().adjust("s01", -1, "Late to the talk")
    shutil.copy(tmp_path / "backup", store)
    assert "store.db is older than the gradebook" in room.refusal("totals", "--to", str(tmp_path / "a.csv"))
    room.grade("--without-records")
    assert marks_of(room, "s01").adjustment == 0


def test_a_student_who_has_left_is_waited_for_no_more(room):
    shutil.rmtree(room.root / "submitted/s01")
    set_points(room, "double-check", 5)
    assert "student_id_exclude" in marks_of(room, "s01").why_not_final
    room.configure("c.CourseDirectory.student_id_exclude = 's01'")
    assert "s01" not in room.grade()
    room.run("export", "hw", "--to", room.root / "marks.csv")
    assert "s01" not in [row[0] for row in rows_of(room.root / "marks.csv")]


def test_a_store_that_an_earlier_release_made_is_missed_too(tmp_path):
    room = Classroom(shutil.copytree(REPOSITORY / "tests/stored/course-0.2.0", tmp_path / "course"))
    shutil.rmtree(room.root / ".fairmark")
    assert "store.db is missing" in room.refusal("totals", "--to", str(tmp_path / "totals.csv"))


def test_marks_whose_folder_has_gone_are_stale_once_the_tests_change(room):
    for name in ("proof", "sum"):
        in_formgrader(room, "s01", 1, name)
    shutil.move(room.root / "submitted/s01", room.root / "elsewhere")
    assert marks_of(room, "s01").final
    assert "Held back until they are graded again: s01" in set_points(room, "double-check", 5)
    assert marks_of(room, "s01").state == "stale"
    assert "has left submitted/. Put it back" in marks_of(room, "s01").why_not_final
    shutil.move(room.root / "elsewhere", room.root / "submitted/s01")
    room.grade()
    room.run("export", "hw", "--to", room.root / "marks.csv")
    assert "7" in rows_of(room.root / "marks.csv")[1] and marks_of(room, "s01").total == 7


@pytest.mark.parametrize("action", ["tick", "adjust"])
def test_a_kill_at_any_commit_leaves_both_databases_changed_or_neither(room, action):
    def as_marker(work):
        with OpenAssignment(Course.open(room.root), "hw") as opened:
            return work(Marker(open_site(opened, "127.0.0.1", "ta1"), "ta1"))

    def change(ta):
        return ta.save(ta.open("s05"), tick=[0]) if action == "tick" else ta.adjust("s05", -1, "Absent")

    def state(ta):
        student = ta.student("s05")
        mark = next(each["mark"] for each in student["questions"] if each["key"] == PROOF)
        causes = [line["cause"] for line in student["history"] if line["who"] != "outside fairmark"]
        outside = len(student["history"]) - len(causes)
        return mark["score"], bool(mark["ticked"]), student["adjustment"], len(causes), outside

    before = as_marker(state)
    for number in count(1):
        if not killed_at_commit(number, lambda: as_marker(change)):
            break
        assert as_marker(state) == before
    assert number > 1
    assert as_marker(state) == (*((2, True, 0) if action == "tick" else (None, False, -1)), before[3] + 1, 0)


def test_a_save_that_is_sent_again_is_made_once_and_hides_no_later_one(room, markers):
    first, second = markers("ta1"), markers("ta2")
    turn = first.open("s05")
    first.save(turn, given=1, request="lost")
    second.save(second.open("s05"), given=2)
    reply = first.save(turn, given=1, request="lost")
    assert by_hand(room, "s05")[0] == 2
    first.save(reply | {"key": PROOF}, 409, comment="Good.", request="next")
    for _ in range(2):
        first.post("flag", student=first.handle("s05"), note="Ask them.", request="flag")
    second.post("flag", student=first.handle("s05"), note="See the sum.")
    assert "Did not undo" in first.post("undo")["message"]
    assert "A marker flagged it. Ask them. · See the sum. " in marks_of(room, "s05").why_not_final


def test_grade_says_that_the_formgraders_totals_differ(room, markers):
    assert "formgrader" not in room.grade()
    room.configure(f"c.Fairmark.dropped = {{'hw': [{SUM!r}]}}")
    assert "The formgrader's totals know nothing of teams, adjustments or dropped questions" in room.grade()
