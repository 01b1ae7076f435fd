"""Marking by hand, one question at a time across the class. The pages for it are in `web`."""
