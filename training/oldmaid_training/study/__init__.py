"""Studies: sweeps of training runs, their statistics, and recorded decisions."""
