"""Training, benchmarks and the `oldmaid` command. The command is this package's public surface."""

__all__: list[str] = []
