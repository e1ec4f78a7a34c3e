"""What text tables, workbooks and Parquet files share."""
