"""The rules of play, compiled. Only `oldmaid.tables.batch` calls the kernels."""
