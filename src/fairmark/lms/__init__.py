"""What a learning management system gives and takes: downloads of work, sheets, and the students they name.

All that we know of one system is in its own file: `canvas`, `moodle`, `blackboard`. Each has a function that
reads a download's names into a `download.Reading`, and a subclass of `sheet.Sheet`. The base classes do what
is right for a plain folder and a plain sheet, so a system overrides only what differs. `systems` lists them.

The rest is common to all: `archive` lists a zip, `sheet_file` and `grid` read a sheet, and `register`,
`matching` and `teams` decide who is who.
"""
