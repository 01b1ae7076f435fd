"""The course's hidden checks and named mistakes, one file per exercise or topic."""
