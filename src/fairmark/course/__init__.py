"""Everything that touches nbgrader: settings, notebooks and the gradebook."""
