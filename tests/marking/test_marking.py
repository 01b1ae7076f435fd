"""Marking, through the pages' API."""

import json
import threading

from nbformat.v4 import new_markdown_cell

from fairmark.batch.grade import Options, grade
from fairmark.course.folder import Course
from fairmark.gradebook.fixes import Fix, record_search
from fairmark.gradebook.store import Store
from fairmark.marking import turns
from tests.classroom import cell
from tests.marking.marked_class import ANSWERS, PROOF, SUM, TEST, by_hand, in_formgrader, marks_of


def walk(marker, question):
    """Each group that "next" leads to, marked as it comes."""
    found = []
    while (turn := marker.next(question))["members"] and len(found) < 20:
        found.append((turn["kind"], marker.ids(turn)))
        marker.save(turn, given=0)
    return found


def edit_graded(room, student, change):
    path = room.graded(student) / "sheet.ipynb"
    notebook = room.graded_notebook(student)
    change(notebook)
    path.write_text(json.dumps(notebook))


def test_like_answers_are_marked_once(room, markers):
    ta = markers()
    found = walk(ta, PROOF)
    assert found[:2] == [("blank", ["s03", "s04"]), ("identical", ["s01", "s02"])]
    assert sorted(found[2:]) == [("single", [student]) for student in ("s05", "s06", "s07")]
    assert by_hand(room, "s02") == (0, None)
    assert by_hand(room, "s08") == (None, None)


def test_an_answer_in_a_new_cell_is_shown_and_is_not_blank(markers):
    ta = markers()
    assert "Added beside it" in (html := ta.open("s06", SUM)["html"]) and ">3<" in html
    assert walk(ta, SUM)[0] == ("blank", ["s03", "s04"])


def test_an_answer_at_the_end_or_in_another_file_is_not_blank(room, markers):
    edit_graded(room, "s03", lambda notebook: notebook.cells.append(new_markdown_cell("My proof is here.")))
    (room.graded("s04") / "proof.pdf").write_bytes(b"%PDF")
    ta = markers()
    assert "My proof is here." in ta.open("s03")["html"]
    assert "1 other file" in ta.open("s04")["html"]
    assert "blank" not in dict(walk(ta, PROOF))


def test_the_same_words_with_other_pictures_or_output_are_not_identical(room, markers):
    for student in ("s01", "s02"):
        edit_graded(room, student, lambda notebook: cell(notebook, "proof").update(source="![](my/scan.png)"))
    edit_graded(room, "s05", lambda notebook: cell(notebook, "sum").outputs[0].update(text="4"))
    ta = markers()
    assert ta.ids(ta.open("s01")) == ["s01"]
    assert ta.ids(ta.open("s01", SUM)) == ["s01", "s02"]


def test_next_leads_to_the_most_similar_answer_and_shows_its_neighbour(markers):
    ta = markers()
    ta.save(ta.next(), given=0)
    ta.save(ta.next(), tick=[0, 1])
    turn = ta.next(after=[ta.handle("s01")])
    assert ta.ids(turn) == ["s05"]
    assert [other["mark"]["score"] for other in turn["similar"]] == [3]


def test_wrong_code_is_grouped_by_its_fix(room, markers):
    edit_graded(
        room, "s05", lambda notebook: cell(notebook, "double").update(source="double = lambda y: y + 2")
    )
    course = Course.open(room.root)
    with Store(course) as store:
        for student in ("s02", "s05"):
            fix = Fix(student, "sheet", "double-check", "double", 2, "`+` for `*`", "2 + x", "2 * x")
            record_search(store, course, "hw", student, [fix])
    ta = markers()
    turn = ta.open("s02", TEST)
    assert (turn["kind"], ta.ids(turn)) == ("fix", ["s02", "s05"]) and "2 * x" in turn["html"]
    ta.save(turn, comment="Multiply.")
    assert by_hand(room, "s05", "double-check") == (None, "Multiply.")
    ta.save(ta.open("s02", TEST), ticked=[], adjustment=0.5)
    assert by_hand(room, "s05", "double-check") == (0.5, "Multiply.")
    assert walk(ta, TEST) == [("blank", ["s03", "s04"])]


def test_earlier_marks_follow_the_rubric_unless_changed_in_the_formgrader(room, markers):
    ta = markers()
    turn = ta.open("s01")
    inverse, unique = turn["rubric"]["items"]
    ta.save(turn, tick=[0, 1], adjustment=-0.25)
    ta.save(ta.open("s05"), given=2)
    in_formgrader(room, "s02", 1)

    def scores():
        return [by_hand(room, student)[0] for student in ("s01", "s02", "s05")]

    assert ta.post("rubric", question=PROOF, old=inverse, new=inverse | {"points": 1.5})["changed"] == 1
    assert scores() == [2.25, 1, 2]
    ta.post("rubric", 422, question=PROOF, old=inverse, new=inverse | {"points": 1})
    ta.post("rubric", question=PROOF, old=unique)
    assert scores() == [1.25, 1, 2]
    ta.post("rubric", question=PROOF, start="full")
    assert scores() == [3, 1, 2]
    for expected in (1.25, 2.25, 2.75):
        ta.post("undo")
        assert scores() == [expected, 1, 2]

    room.run("feedback", "hw")
    pages = [(room.root / f"feedback/{student}/hw/sheet.html").read_text() for student in ("s01", "s02")]
    assert ["names the inverse" in page for page in pages] == [True, False]


def test_next_never_gives_two_markers_one_answer(markers):
    opened = markers().site.opened
    question, given = opened.question(PROOF), []
    together = threading.Barrier(6)

    def take(name):
        together.wait(30)
        group = turns.take_next(opened, question, name)[1]
        given.extend(group.students if group else [])

    threads = [threading.Thread(target=take, args=[f"ta{number}"]) for number in range(6)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert sorted(given) == sorted(ANSWERS)


def test_an_answer_fetched_in_advance_is_held_unless_it_is_one_of_the_last(markers):
    first, second = markers("ta1"), markers("ta2")
    blank = [member["id"] for member in first.next()["members"]]
    assert first.ids(first.next(stillOpen=blank)) == ["s01", "s02"]
    (own,) = second.next()["members"]
    assert second.ids({"members": [own]})[0] in ("s05", "s06", "s07")
    assert second.next(stillOpen=[own["id"]])["members"] == []


def test_next_notices_an_answer_that_was_replaced(room, markers):
    ta = markers()
    ta.get("overview")
    edit_graded(room, "s04", lambda notebook: cell(notebook, "proof").update(source="A late proof."))
    assert ta.ids(ta.next()) == ["s03"]


def test_an_abandoned_answer_is_offered_again(markers, monkeypatch):
    monkeypatch.setattr("fairmark.gradebook.markers.CLAIM_SECONDS", -1)
    first, second = markers("ta1"), markers("ta2")
    assert first.ids(first.next()) == second.ids(second.next())


def test_a_conflicting_save_is_refused_and_kept_in_the_history(room, markers):
    first, second = markers("ta1"), markers("ta2")
    mine, theirs = first.open("s05"), second.open("s05")
    assert theirs["heldBy"] == "ta1"
    first.save(mine, given=1, request="one")
    first.save(mine, given=1, request="one")  # sent again, as after a lost reply
    (conflict,) = second.save(theirs, 409, given=3, comment="Fine.")["conflict"]
    assert (conflict["mark"]["score"], conflict["mark"]["who"]) == (1, "ta1")
    assert by_hand(room, "s05") == (1, None)
    assert "3, “Fine.”" in second.student("s05")["history"][0]["cause"]

    second.save(second.open("s05"), given=2)
    assert "Did not undo" in first.post("undo")["message"]
    first.save(first.open("s01"), given=3)
    progress = next(each for each in first.get("overview")["questions"] if each["key"] == PROOF)
    assert [tuple(each.values()) for each in progress["markers"]] == [(3, 2, "ta1"), (2, 1, "ta2")]


def test_marks_are_saved_while_grade_is_running(room, markers):
    ta, saved = markers(), []

    def mark_one(done, total):
        saved.append(ta.save(ta.next(), given=done / 4))

    options = Options(force=True, jobs=1, progress=lambda done, total: done < 4 and mark_one(done, total))
    grade(Course.open(room.root), "hw", options)
    for reply in saved:
        for student in ta.ids(reply):
            assert by_hand(room, student)[0] == reply["mark"]["score"]
            assert not ta.open(student)["mark"]["lookAgain"]
    assert len(saved) == 4


def test_bad_entries_change_nothing(room, markers):
    ta = markers()
    turn = ta.open("s05")
    for status, score in ((422, 3.5), (422, -1), (400, "2"), (400, float("nan")), (400, 10**400)):
        ta.save(turn, status, given=score)
    ta.save(turn, 422, ticked=["no such item"])
    ta.post("rubric", 422, question=PROOF, new={"text": "Too much", "points": 4})
    ta.post("save", 400, question=PROOF, seen=[])
    assert by_hand(room, "s05") == (None, None)


def test_a_rubric_mark_is_not_final_on_a_new_attempt(room, markers):
    ta = markers()
    ta.save(ta.open("s05"), tick=[0])
    ta.save(ta.open("s05", SUM, alone=True), given=1)
    seen_before = ta.open("s05")
    assert marks_of(room, "s05").final
    room.hand_in("s05", room.filled(ANSWERS["s05"], proof="I withdraw it."))
    room.grade()
    ta.save(seen_before, 409, tick=[0, 1])
    inverse = seen_before["rubric"]["items"][0]
    ta.post("rubric", question=PROOF, old=inverse, new=inverse | {"points": 1})
    assert not marks_of(room, "s05").final and ta.concerns()["s05"] == ["needs_review"]

    ta.settle("s05")
    assert marks_of(room, "s05").final
    ta.post("undo")
    assert ("single", ["s05"]) in walk(ta, PROOF)
    assert not marks_of(room, "s05").final
    ta.save(ta.open("s05", SUM, alone=True), given=1)
    assert marks_of(room, "s05").final
    ta.post("undo")
    assert not marks_of(room, "s05").final


def test_an_override_whose_test_changed_is_listed_until_settled(room, markers):
    ta = markers()
    ta.save(ta.open("s02", TEST, alone=True), given=1, reason="Nearly")
    with room.editing_source() as notebook:
        cell(notebook, "double-check").source = cell(notebook, "double-check").source.replace(
            "(7) == 14", "(2) > 3"
        )
    room.grade()
    assert ta.concerns() == {"s02": ["override"], "s08": ["unreadable"]}
    ta.settle("s02")
    assert "s02" not in ta.concerns() and by_hand(room, "s02", "double-check")[0] == 1
    assert "Nearly" in [line["cause"] for line in ta.student("s02")["history"]]


def test_a_flag_holds_the_mark_back(room, markers):
    ta = markers()
    ta.post("flag", student=ta.handle("s03"), note="Ask them")
    assert not marks_of(room, "s03").final
    assert "Ask them" in ta.student("s03")["concerns"][0]["reason"]
    ta.post("undo")
    assert marks_of(room, "s03").final
    ta.settle("s08", 422)


def test_names_are_sent_only_when_asked_for(markers):
    ta = markers()
    replies = [ta.open("s05"), ta.student("s05"), ta.get("answers", question=PROOF), ta.get("students")]
    assert not any(name in json.dumps(replies) for name in ("s05", "Fifth"))
    assert [row["label"] for row in ta.get("students", text="fifth synthetic")["students"]] == [
        "Synthétic Fifth (s05)"
    ]
    ta.headers["X-Show-Names"] = "yes"
    assert ta.open("s05")["members"][0]["label"] == "Synthétic Fifth (s05)"
    assert ta.student("s09")["waitingFor"][0]["kind"] == "missing"


def test_a_dropped_question_says_so_and_keeps_its_marks(room, markers):
    in_formgrader(room, "s05", 2)
    room.configure('c.Fairmark.dropped = {"hw": ["proof"]}')
    ta = markers()
    assert ta.get("question", question=PROOF)["dropped"]
    assert (ta.open("s05")["mark"]["score"], ta.student("s05")["outOf"]) == (2, 3)
