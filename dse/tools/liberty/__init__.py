"""Cell libraries: reading Liberty files into one typed model, and writing that out for other tools."""
