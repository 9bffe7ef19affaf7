"""What users run: Beam transforms and jobs, queries, and the command line."""
