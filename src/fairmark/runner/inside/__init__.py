"""The fork server, and the processes that it starts for students."""
