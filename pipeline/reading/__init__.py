"""From input files to documents: finding files, framing records, and parsing them into columns."""
