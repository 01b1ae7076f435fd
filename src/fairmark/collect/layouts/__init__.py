"""Telling from its names how a download is laid out, and whose each file is."""

from __future__ import annotations

from fairmark.collect.layouts import blackboard, canvas, moodle, plain
from fairmark.collect.layouts.attempt import CourseFacts, Reading
from fairmark.lms.archive import File


def read_download(files: list[File], facts: CourseFacts) -> Reading:
    beside: list[File] = []
    while (reading := _read_lms(files, facts)) is None and (wrapper := plain.wrapping_folder(files, facts)):
        beside += [file for file in files if file.path[0] != wrapper]
        files = [file.at(*file.path[1:]) for file in files if file.path[0] == wrapper]
    reading = reading or plain.read(files, facts)
    reading.unmatched += beside
    return reading


def _read_lms(files: list[File], facts: CourseFacts) -> Reading | None:
    for layout in (moodle, blackboard):
        if (reading := layout.read(files, facts)).attempts:
            return reading
    reading = canvas.read(files, facts)
    # Canvas's names have no telltale word, so most of the work must fit them.
    strays = {file.path[0] for file in reading.unmatched if file.is_notebook or file.is_zip}
    return reading if reading.attempts and len(reading.attempts) >= len(strays) else None
