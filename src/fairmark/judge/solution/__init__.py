"""What can be told of `%%judge` cells from the instructor's notebook, with no process running.

`origins` follows where each name was set. `plan` works out from that how each cell is to be run. `learn`
turns the solution's reports into a key. `charge_once` decides which earlier cells may have spoilt an answer.
`grading/judged/` drives the processes.
"""
