"""What runs beside a student's code: answering calls, and the self-check."""
