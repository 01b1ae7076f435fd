"""Searching for a small change that makes a wrong answer pass, in order to point at its line.

`problems` works out which of a student's cells each failed test depends on. `submission` runs the notebook
again, and stops before each such cell for an `inquiry`. That takes the tests' inputs, and fresh ones of the
same sort, as `probes`, whose right results `reference` has learnt from the solution. `search` then goes
through the `edits` to the cell. It has `screen` try them on a few probes, which `in_copy` runs inside one of
the throwaway `copies` of the student's process. A `repair` that is right on every probe must still pass the
real tests, in a copy of its own. What comes back is `findings`: a failing `example` and the lines to look at
for the student, and the change itself for the staff.
"""
