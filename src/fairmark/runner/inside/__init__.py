"""The template, and the processes that it starts for students."""
