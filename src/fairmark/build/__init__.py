"""Compiling a source notebook, and auditing it."""
