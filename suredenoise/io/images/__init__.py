"""Picture formats and TIFF."""
