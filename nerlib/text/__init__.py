"""Text as arrays of code points."""
