"""The exact posterior over the hidden hands, and the planner that plays by it."""
