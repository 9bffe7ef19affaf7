"""Training on Beam. Only names of files pass through the pipeline; the values lie in a work folder."""
