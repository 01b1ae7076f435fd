"""Notebook cells and prose as safe HTML, for every page that fairmark makes."""
