"""Spans: from tags, from rules and from gazetteers, and how they are scored."""
