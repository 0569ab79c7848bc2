"""`python -m oldmaid_training.serve_speed`, which the manual's page on the browser table uses."""

import typer

from oldmaid_training.perf.serving import main

__all__ = ["main"]

if __name__ == "__main__":
    typer.run(main)
