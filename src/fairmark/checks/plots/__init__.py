"""Reading Matplotlib's figures as data, and saying how two of them differ."""
