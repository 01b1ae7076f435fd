"""Running and marking one `%%judge` cell. The judge and the student's self-check share all of it."""
