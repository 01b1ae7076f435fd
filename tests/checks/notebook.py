"""A student's names in this process, with source that can be quoted."""

import linecache
import textwrap

from fairmark.checks.remote.responder import in_process
from fairmark.checks.remote.student import Student


def run(source, names):
    source = textwrap.dedent(source).lstrip("\n")
    filename = f"<cell {hash(source)}>"
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    exec(compile(source, filename, "exec"), names)
    return names


def student_with(*cells, **options):
    names = {"__name__": "__main__"}
    for source in cells:
        run(source, names)
    return Student(in_process(names), **options)
