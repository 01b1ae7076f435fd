"""Charging a mistake once, when one answer builds on another: not twice, and not never.

`rule` decides which mark counts, and `blame` holds and words the reason. The rule needs a way to mark an
answer again with earlier ones put right. For an `Exercise` or a `Question` that is in `exercises`, which
calls the reference in their place. For a judged cell it is in grading/judged/charges.py, which runs the
instructor's cells in place of those that `earlier_cells` suspects.
"""
