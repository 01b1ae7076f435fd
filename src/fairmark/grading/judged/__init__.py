"""`%%judge` cells in grading. The test runs beside the answer, and only the values that it compares come out.

`learning` first runs the instructor's notebook as if it were a student's, to see what each comparison gives,
with the help of `watching`, `true_examples` and `learning_outside`. What it learns is a `Solution`.
`marking` then takes a student's notebook through the same steps, and compares. Both find their processes in
`stage`, and in `judge`, which runs a cell from outside. `charges` marks a cell again, so that a mistake is
charged once.
"""
