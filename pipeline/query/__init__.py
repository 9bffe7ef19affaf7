"""Looking at a job's output: SQL on DuckDB, and the HTML report."""
