"""The lattice of a linear-chain CRF, and the scores that fill it."""
