"""What a seat sees and remembers."""
