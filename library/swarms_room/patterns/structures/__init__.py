"""The nine structures. Each file has one: its routine, its `Pattern`, and the class that wraps it."""
