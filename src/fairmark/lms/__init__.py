"""Files from and for a learning management system."""
