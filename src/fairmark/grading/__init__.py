"""Grading one submission, from a bundle and a notebook to a result.

`plan` gathers an assignment from the course folder into a `Bundle`, with the limits from `environment`.
`submission.grade_submission` then takes one student's `Work` through three stages. `restore/` finds and
repairs the notebooks, which become the steps of a `Job`. `notebook_runner` runs those in a confined process,
with `judged/` for the `%%judge` cells. `scoring` turns the runs into a `Result`, for which
`classic_messages` and `failed_assert` say why a classic test failed.
"""
