"""All SQL: nbgrader's tables, and fairmark's own store."""
