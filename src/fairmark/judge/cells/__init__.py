"""Judging `%%judge` cells against the instructor's own notebook, which runs in a process of its own.

That process uses the kernel's Python. So its modules, which `server` brings together, keep to Python 3.10
and import nothing of ours above `checks`. A worker's side is `process`, `solutions`, `conversation` and
`stand_ins`.
"""
