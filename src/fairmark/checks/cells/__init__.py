"""Running and marking one `%%judge` cell. Grading and the student's self-check share all of it.

In the notebook's process, `bench` lays out the test's names, and `run` executes one `part` of the cell, which
`rewrite` has changed so that each comparison reports its value. That report knows no right answer. Outside,
`attempt` compares it with the solution's (`key`), `mark` makes the verdict, and `wording` the sentences.
"""
