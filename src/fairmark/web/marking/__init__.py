"""The pages of `fairmark mark`: each view's data and actions, as JSON."""
