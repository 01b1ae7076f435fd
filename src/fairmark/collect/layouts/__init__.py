"""Telling from its names how a download is laid out, and whose each file is."""

from __future__ import annotations

from fairmark.collect.layouts import blackboard, canvas, moodle, plain
from fairmark.collect.layouts.attempt import Clues, Reading
from fairmark.lms.archive import File


def read_download(files: list[File], clues: Clues) -> Reading:
    beside: list[File] = []
    while (reading := _read_lms(files, clues)) is None and (wrapper := plain.wrapping_folder(files, clues)):
        beside += [file for file in files if file.path[0] != wrapper]
        files = [file.at(*file.path[1:]) for file in files if file.path[0] == wrapper]
    reading = reading or plain.read(files, clues)
    reading.unmatched += beside
    return reading


def _read_lms(files: list[File], clues: Clues) -> Reading | None:
    for layout in (moodle, blackboard):
        if (reading := layout.read(files, clues)).attempts:
            return reading
    reading = canvas.read(files, clues)
    # Canvas's names have no telltale word, so most of the work must fit them.
    strays = {file.path[0] for file in reading.unmatched if file.is_notebook or file.is_zip}
    return reading if reading.attempts and len(reading.attempts) >= len(strays) else None
