"""Files and frames in, checked once into one `Dataset`."""
