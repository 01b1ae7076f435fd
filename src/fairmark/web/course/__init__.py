"""The pages of `fairmark serve`: the students', the staff's, and the marking pages of each assignment."""
