"""What a student runs in their own notebook, against public examples alone.

`checker` has `selfcheck.check`, `ready` and `summary`, and `judged_cells` has the `%%judge` magic. Both mark
with the code that grading uses. `live_notebook` adds what only a live kernel knows: which cells have run.
"""
