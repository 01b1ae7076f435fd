"""`rerun`: running a notebook's own cells again, with other values for some of the names that it was given.

A process keeps the `history` of its cells. `lines` splits those into statements, and tells what each reads
and changes. `given` finds the statements that gave a name its value, `choose` picks what must run again, and
`Replay`, in `replaying`, runs that. The student's notebook and the solution's go through the same code.

That is quick, and enough to pass an answer. To fail one, `afresh` must come to the same `results`, and the
answer must not have used the replaced value's `origin`.
"""
