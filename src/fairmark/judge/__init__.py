"""Loads a course's graders, and decides and diagnoses answers."""
