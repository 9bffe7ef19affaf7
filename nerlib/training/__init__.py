"""Fitting weights to labelled data."""
