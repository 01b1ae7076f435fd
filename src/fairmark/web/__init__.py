"""The pages of `fairmark mark`: a Flask app, and the plain JavaScript and CSS that it serves."""
