"""Searching for a small change that makes a wrong answer pass, in order to point at its line."""
