"""A folder for each student, as nbgrader has it, or a file for each student."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import PurePath

from fairmark.basics.text import decode
from fairmark.basics.times import read_stamp
from fairmark.course.students import TIMESTAMP_FILE, folded
from fairmark.lms.archive import DAMAGE, File
from fairmark.lms.download import Attempt, CourseFacts, Reading
from fairmark.lms.people import Person

_WRAPPERS = {"submitted", "submissions", "download", "downloads"}
_ENDINGS = re.compile(r"(?: ?\(\d+\))?(?:\.ipynb)?\.[A-Za-z][A-Za-z0-9]{0,4}$")


def wrapping_folder(files: list[File], facts: CourseFacts, is_from_lms: Callable[[str], bool]) -> str | None:
    """The one folder that holds the whole class, as against the one student of a small download."""
    folders = {file.path[0] for file in files if len(file.path) > 1}
    loose = [file for file in files if len(file.path) == 1]
    if len(folders) != 1 or any(file.name in folders for file in loose):
        return None
    folder = folders.pop()
    inside = [file.at(*file.path[1:]) for file in files if len(file.path) > 1]
    if folded(folder) in _WRAPPERS or folder == facts.assignment:
        return folder if any(map(_is_work, inside)) else None
    if any(map(_is_work, loose)) or facts.student_called(folder):
        return None
    if any(map(is_from_lms, {file.path[0] for file in inside})):
        return folder
    return None if _is_one_students(inside, facts) else folder


def _is_one_students(files: list[File], facts: CourseFacts) -> bool:
    names = {file.path[0] for file in files}
    if facts.assignment in names:  # student/assignment/, unless it goes on as assignment/student/
        has_nested_work = any(_is_work(file) and len(file.path) > 2 for file in files)
        has_own_files = any(len(file.path) == 2 and file.path[0] == facts.assignment for file in files)
        return has_own_files or not has_nested_work
    others = {file.path[:2] for file in files if _is_work(file) and file.path[0] not in facts.released}
    if TIMESTAMP_FILE in names or (names & facts.released and len(others) < 2):
        return True
    return len(others) == 1 and all(len(path) == 1 and not _known_owner(path[0], facts) for path in others)


def read(files: list[File], facts: CourseFacts) -> Reading:
    folders = defaultdict(list)
    for file in files:
        if len(file.path) > 1:
            folders[file.path[0]].append(file)
    loose = [file for file in files if len(file.path) == 1]
    by_folder = len(folders) >= sum(map(_is_work, loose))
    reading = Reading("a folder per student" if by_folder else "a file per student")

    for folder, inside in folders.items():
        id = facts.student_called(folder)
        if id or (not folder.startswith(".") and (by_folder or any(map(_is_work, inside)))):
            _read_folder(Person(id) if id else Person(logins=[folder]), inside, facts, reading)
        else:
            reading.unmatched += inside
            if folder.startswith(".") and any(map(_is_work, inside)):
                reading.notes.append(f"{folder} is no student's folder, as its name starts with a dot.")

    # A stray file must not become a student where there is a better list of who the students are.
    newcomers = {} if by_folder or facts.has_roster else _labels(loose, facts)
    has_folder = {folded(attempt.sender.id or attempt.sender.logins[0]) for attempt in reading.attempts}
    attempts: dict[str, Attempt] = {}
    for file in loose:
        id = _known_owner(file.name, facts)
        owner = id or newcomers.get(folded(_label(file.name, facts)))
        if owner and folded(owner) not in has_folder:
            sender = Person(id) if id else Person(logins=[owner])
            attempts.setdefault(owner, Attempt(sender, [])).files.append(file)
        else:
            reading.unmatched.append(file)
    reading.attempts += attempts.values()
    return reading


def _read_folder(sender: Person, files: list[File], facts: CourseFacts, reading: Reading) -> None:
    own = []
    for file in files:
        subfolder = file.path[1] if len(file.path) > 2 else None
        if subfolder == facts.assignment:
            own.append(file.at(*file.path[2:]))
        elif subfolder not in facts.assignments:  # another assignment's work is not for now
            own.append(file.at(*file.path[1:]))
    attempt = Attempt(sender, own)
    for file in own:
        if file.path == (TIMESTAMP_FILE,):
            try:
                with file.open() as stream:
                    text, _ = decode(stream.read(1000))
                attempt.timestamp = text.encode()  # kept even if it is no time, so that `grade` flags it
                attempt.time = read_stamp(text, facts.timezone)
            except DAMAGE:
                reading.notes.append(f"{file.origin} is not a time. Correct it, or lateness is not known.")
    if own:
        reading.attempts.append(attempt)


def _is_work(file: File) -> bool:
    return file.is_notebook or file.is_zip


def _labels(files: list[File], facts: CourseFacts) -> dict[str, str]:
    return {folded(label): label for file in files if _is_work(file) and (label := _label(file.name, facts))}


def _label(name: str, facts: CourseFacts) -> str:
    """A file's name without its ending and the name of the assignment or a notebook."""
    label = _ENDINGS.sub("", name)
    titles = [facts.assignment, *(PurePath(n).stem for n in facts.released if n.endswith(".ipynb"))]
    for title in sorted(titles, key=lambda title: (-len(title), title)):
        label = re.sub(rf"(?i)(?<![^\W_]){re.escape(title)}(?![^\W_])", "", label)
    return "" if folded(label) in _WRAPPERS else label.strip(" _-.")


def _known_owner(name: str, facts: CourseFacts) -> str | None:
    label = _label(name, facts)
    if not label or (id := facts.student_called(_ENDINGS.sub("", name)) or facts.student_called(label)):
        return id if label else None
    if not facts.has_roster:  # lee_ann might be a new student, not lee
        return None
    parts = re.split(r"([ _-]+)", label)[:23]
    runs = (
        "".join(parts[start : end + 1])
        for start in range(0, len(parts), 2)
        for end in range(start, len(parts), 2)
    )
    ids = {id for run in runs if len(run) > 2 and (id := facts.student_called(run))}
    return ids.pop() if len(ids) == 1 else None
