"""The app's logic, with no Textual: open stores, joined rooms, and what is remembered of them."""
