"""What compiled code stands on: compiling, its cache, processor instructions, random numbers."""
