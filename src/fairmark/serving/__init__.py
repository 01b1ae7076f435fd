"""What `fairmark serve` does, apart from the web: publishing, receiving work, and checking it."""
