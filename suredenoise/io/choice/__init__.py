"""What a file is, and which of its arrays are measurements: by its conventions, or else by the values."""
