"""Reading Matplotlib's figures as data, and saying how two of them differ.

In the student's process, `reading` turns each set of axes into an `axes.Axes`, helped by the `tags` that were
put on shapes as they were drawn. Where they are compared, `style` first takes out what cannot be seen, and
`faults` then finds the first difference.
"""
