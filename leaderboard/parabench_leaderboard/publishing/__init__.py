"""Reading and verifying results, and the form in which they may be made public."""
