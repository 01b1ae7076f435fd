"""An autograder for Gradescope. `build` writes it on the instructor's machine, and `run` is what it runs."""
