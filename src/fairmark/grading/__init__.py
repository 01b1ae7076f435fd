"""Grading one submission, from a bundle and a notebook to a result."""
