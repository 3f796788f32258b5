"""One agent's turn: from a room to a request, and from a model's text to a reply."""
