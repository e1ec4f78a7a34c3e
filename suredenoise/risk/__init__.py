"""The estimated error: the sums of SURE, and its interval."""
