"""One handler class for each kind of value.

To add a kind, add a file here that subclasses `Kind`. It is found without being listed. A handler imports
NumPy, pandas or SciPy inside its methods, because a student's Python may lack them.
"""
