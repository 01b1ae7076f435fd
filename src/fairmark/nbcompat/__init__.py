"""Every call into a private part of nbgrader or traitlets."""
