import pytest

from fairmark.feedback.histogram import MOST_BARS, histogram
from fairmark.gradebook.marks import Concern, NotebookMarks, StudentMarks


def student(*scores):
    concerns = [Concern("pending", "") for score in scores if score is None]
    return StudentMarks("s", notebooks={"n": NotebookMarks(dict(enumerate(scores)))}, concerns=concerns)


@pytest.mark.parametrize("worth", [0, 0.3, 1, 7, 13, 28, 100, 1000])
def test_everyone_is_in_the_bar_that_holds_their_mark(worth):
    for score in (0, worth / 3, worth, worth + 2):
        bars = histogram([student(score)], worth)
        [bar] = [bar for bar in bars if bar.count]
        assert bar.low - 1e-9 <= score <= bar.high + 1e-9
        assert len(bars) <= MOST_BARS


def test_marks_so_far_are_counted_apart():
    bar = histogram([student(3, 0), student(3, None), student(3, None)], 10)[3]
    assert (bar.final, bar.so_far) == (1, 2)
