"""Errors, atomic writes, times and text, which every other package may use."""
