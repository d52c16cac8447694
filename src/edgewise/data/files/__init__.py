"""A reader for each kind of file. Each gives a table, and notes on what it did."""
