"""Makes nbgrader's own commands do what fairmark's do."""
