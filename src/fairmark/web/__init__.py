"""The pages of `fairmark mark` and `fairmark serve`: Flask apps, with plain JavaScript and CSS."""
