"""What `nerlib crf_learn` and `nerlib crf_test` do: CRF++'s commands, on nerlib's lattice."""
