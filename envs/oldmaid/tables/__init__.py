"""Tables in play: a batch's arrays, asking agents, checking input, and a lone table."""
