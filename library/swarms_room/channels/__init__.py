"""Where rooms are kept: one module or package for each medium."""
