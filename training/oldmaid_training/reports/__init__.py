"""Results as text, CSV, a web page and pictures."""
