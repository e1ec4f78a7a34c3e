"""Running a job over blocks of the data, in memory or on Dask."""
