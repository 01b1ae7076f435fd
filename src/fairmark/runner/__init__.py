"""Runs cells in a confined process, under limits."""
