"""Marking an `Exercise` or a `Question`.

Each is first reduced to data, a key (`key`). `mark_function` and `mark_question` put a student's answer to
the key over a link, and build up a `verdict.Verdict`. `diagnosis` names a known mistake by its behaviour, and
`hints` adds advice that comes from reading the answer's cell.
"""
