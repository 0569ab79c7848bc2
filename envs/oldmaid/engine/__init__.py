"""The rules of play, compiled. Python calls only the functions in `kernels`."""
