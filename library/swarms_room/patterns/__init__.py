"""The ways in which agents work together. Each is one async routine over `Run`."""
