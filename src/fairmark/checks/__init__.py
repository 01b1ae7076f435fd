"""Exactly what ships to students: values, comparison, marking and the self-check.

It is copied into each release under another name, so it uses relative imports, imports nothing else of
fairmark, and runs on Python 3.10.
"""
