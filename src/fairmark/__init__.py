"""Fair grading of notebook assignments, built on nbgrader."""
