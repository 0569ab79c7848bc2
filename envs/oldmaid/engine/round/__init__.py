"""The rules of one round: its moves, its chance, its pay, and what an action means."""
