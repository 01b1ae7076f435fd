"""Exactly what ships to students: values, comparison, marking and the self-check.

Grading and the self-check mark with this same code. Each folder imports only those below it:

    selfcheck   what a student runs in their own notebook
    cells       running and marking a `%%judge` cell
    exercises   marking an `Exercise` or a `Question` against its key
    examples    finding a small input on which a function goes wrong
    remote      using a student's names from another process
    observe     what a call did: lines, prints, figures, forbidden names
    values      sending, comparing and showing data
    source      reading a cell's code

It is copied into each release under another name, so it uses relative imports, imports nothing else of
fairmark, and runs on Python 3.10.
"""
