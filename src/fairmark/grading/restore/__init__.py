"""Aligns a submission with the instructor's notebook, keeps all that the student wrote, and rebuilds it."""
