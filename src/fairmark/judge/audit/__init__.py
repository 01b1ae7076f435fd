"""Proving the checks, for `fairmark audit` and for pytest.

Right answers must pass. Named mistakes and small changes to the solution (`mutants`) must lose marks, and so
must an answer that only guesses (`guesses`).
"""
