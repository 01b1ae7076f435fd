"""Marks and feedback as files to upload."""
