"""What can be told of `%%judge` cells from the instructor's notebook, with no process running.

`origins` follows where each name was set, and `looked_at` what a test's checks depend on. From those,
`planner` works out each cell's `Plan` (in `plan`), with `parts` for the stretches that run beside the answer.
`learn` turns the solution's reports into a key. `judge/charge_once/` decides which earlier cells may have
spoilt an answer, and `grading/judged/` drives the processes.
"""
