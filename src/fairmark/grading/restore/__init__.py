"""Aligns a submission with the instructor's notebook, keeps all that the student wrote, and rebuilds it.

`find` picks each notebook out of the submitted files, and `own_files` lays the other files out beside it.
`rebuild.restore` then takes one notebook through four steps, which share a `Draft`. The draft holds the
instructor's cells (`originals`), an entry for each submitted cell, and the repairs made so far.

1. `align` says which original each entry stands for.
2. `additions` rescues what the student wrote inside the instructor's cells.
3. `answers` settles on the entry that holds each answer.
4. `arrange` puts in what is missing, and orders the entries so that they run.

Repairs are noted on the result, and one that was a guess sends the submission for review.
"""
