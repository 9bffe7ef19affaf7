"""What users run: Beam transforms and jobs, queries, and the command line."""

import logging

# Beam warns of this whenever it is imported without Google's libraries, which only Dataflow needs.
logging.getLogger().addFilter(lambda record: not str(record.msg).startswith("apitools not found"))
