"""Exercises, comparison, results and the wire format. Needs only NumPy."""
