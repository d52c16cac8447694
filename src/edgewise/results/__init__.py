"""What methods return, and how it is printed and written."""
