"""What people see of a result: figures, a report and a methods paragraph."""
