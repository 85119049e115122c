"""Jobs whose ranks run a Python function. The executor makes the collectives for its worker."""
