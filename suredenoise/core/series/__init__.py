"""Which cells of a table or data frame are measured series, told from its names and values."""
