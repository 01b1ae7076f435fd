"""What an instructor writes graders with."""
