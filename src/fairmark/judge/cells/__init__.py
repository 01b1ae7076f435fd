"""Judging `%%judge` cells against the instructor's own notebook, which runs in a process of its own.

That process uses the kernel's Python. So, but for `solutions`, these modules keep to Python 3.10 and
import only each other and `checks`.
"""
