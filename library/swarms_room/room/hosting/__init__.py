"""Agents that stand in a room with no terminal open, and answer whoever mentions them."""
