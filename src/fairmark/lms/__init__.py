"""A learning management system's sheets, and the students that they name."""
