"""All that is compiled: the rules, what a seat sees, scripted players and the networks' sums."""
