"""Reading a notebook's cells and their marked regions."""
