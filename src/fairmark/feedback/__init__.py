"""The feedback page and the class report."""
