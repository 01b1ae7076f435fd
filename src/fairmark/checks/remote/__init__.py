"""Using a student's names from another process.

The judge holds a `student.Student`, and the student's process a `responder.Responder`. They exchange the JSON
messages of `requests` over a link. Data crosses by value. Any other object stays where it is, under a number:
`objects` keeps the student's, and the judge gets a handle (`handles`) that turns each use into a request.
`references` does the same for the judge's own functions. Nothing that a student's process sends is trusted.
"""
