"""Finding a small input on which a function goes wrong, and that gives away no scored one.

`layout` takes arguments apart, `allowed` learns from the author's inputs which others the exercise would
accept, and `variations` proposes smaller or different ones. `search` tries those on the student's function,
and `secrecy` says which may be shown. `patterns` then says what the failures have in common, such as being
off by one.
"""
