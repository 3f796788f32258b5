"""The nine structures, each in a file with its routine, `Pattern` and class, and the parts they share."""
