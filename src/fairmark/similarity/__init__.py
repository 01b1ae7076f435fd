"""Finding the pairs of submissions that have unusually much in common."""
