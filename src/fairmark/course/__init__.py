"""The course folder, its settings and its students."""
