"""One module for each question. They check input, run the parts and assemble results."""
