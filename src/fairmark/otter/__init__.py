"""Turning an Otter master notebook into an ordinary source."""
