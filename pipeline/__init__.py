"""What users run: Beam transforms and jobs, queries, and the command line."""

import logging

# Beam warns of this whenever it is imported without Google's libraries, which only Dataflow needs.
logging.getLogger().addFilter(lambda record: not str(record.msg).startswith("apitools not found"))


def _without_traceback(record: logging.LogRecord) -> bool:
    record.msg, record.args = record.getMessage().partition("\n")[0], ()
    return True


# Beam says why it tries a file system again, which is worth one line.
logging.getLogger("apache_beam.utils.retry").addFilter(_without_traceback)
