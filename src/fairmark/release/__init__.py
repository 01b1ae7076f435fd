"""Writing the students' version of an assignment."""
