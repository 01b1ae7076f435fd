"""One handler class for each kind of value that can be sent, compared and shown.

To add a kind, add a file here that subclasses `Kind`. It is found without being listed. A handler imports
NumPy, pandas or SciPy inside its methods, because a student's Python may lack them.
"""

from .kind import Kind, all_kinds, kind_of, kind_with_tag

__all__ = ["Kind", "all_kinds", "kind_of", "kind_with_tag"]
