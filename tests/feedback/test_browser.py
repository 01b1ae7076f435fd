from dataclasses import replace

import pytest

from fairmark.course.folder import Course
from fairmark.feedback.report import write_report
from fairmark.gradebook.marks import load_marks
from tests.pages.small_class import ODD_ID, page_of

OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"


def test_nothing_of_a_students_runs_or_is_fetched(phone, written, listener):
    requests = []
    phone.on("request", lambda request: requests.append(request.url))
    for page in (page_of(written, ODD_ID), written / "reports/hw.html"):
        phone.goto(page.as_uri())
        assert "hw" in phone.title()
        assert phone.locator("script, iframe, link, [onerror], [onload]").count() == 0
        assert phone.locator("#marks").is_visible()
        assert "<script>" in phone.text_content("main"), "the student's error should be there, as text"
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_the_policy_would_stop_what_the_sanitiser_missed(phone, written, tmp_path, listener):
    missed = (
        f"<script>document.title = 'ran'</script><img src='http://127.0.0.1:{listener.getsockname()[1]}'>"
    )
    tampered = tmp_path / "page.html"
    tampered.write_text(page_of(written, "student-01").read_text().replace("<main>", f"<main>{missed}"))
    phone.goto(tampered.as_uri())
    assert phone.title() == "Feedback on hw: sums"
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_a_students_svg_is_drawn(phone, written):
    phone.goto(page_of(written, ODD_ID).as_uri())
    assert phone.locator("img.plot").evaluate("image => image.naturalWidth") == 900


def test_a_fraction_is_drawn_one_part_above_the_other(phone, written):
    phone.goto(page_of(written, "student-01").as_uri())
    above, below = (part.bounding_box() for part in phone.locator("#exercise-3 mfrac > *").all())
    assert 0 < above["height"] <= below["y"] - above["y"]


def test_every_page_fits_a_phone(phone, written):
    pages = [*written.glob("feedback/*/hw/*.html"), written / "reports/hw.html"]
    assert len(pages) == 8
    for page in pages:
        phone.goto(page.as_uri())
        phone.evaluate(OPEN_ALL)
        assert phone.evaluate("document.documentElement.scrollWidth") <= 375, page


def test_links_lead_from_the_report_to_an_exercise(phone, written):
    phone.goto((written / "reports/hw.html").as_uri())
    phone.locator("#pending").get_by_role("link", name=ODD_ID).click()
    assert ODD_ID in phone.inner_text("header")
    phone.locator("#marks").get_by_role("link", name="A proof").click()
    assert "Trust me." in phone.inner_text(":target")


def test_the_report_of_a_large_class_is_no_longer_to_read(phone, course):
    opened = Course.open(course)
    marks = load_marks(opened, "hw")
    heights = []
    for copies in (15, 125):
        students = [replace(student) for student in marks.students for _ in range(copies)]
        phone.goto(write_report(opened, replace(marks, students=students)).path.as_uri())
        heights.append(phone.evaluate("document.documentElement.scrollHeight"))
    assert "750 of 1,000" in phone.inner_text("#marks")
    assert phone.locator("#pending li").count() == 625
    assert phone.locator("#marks rect").first.bounding_box()["height"] > 100
    assert heights[1] < 1.1 * heights[0]
