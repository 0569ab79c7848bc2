"""Sweeps of training runs: their grids, jobs, plans and summaries."""
