"""The parts of the screen. They are handed what to show, and do no storage or model I/O."""
