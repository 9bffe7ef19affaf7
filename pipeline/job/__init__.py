"""`nerlib tag`: a stored plan of tasks, workers that turn each into parts, and a ledger of what is done."""
