"""What `fairmark serve` does for students, apart from the web: publishing, receiving work, and checking it."""
