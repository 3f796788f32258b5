"""A room that is joined: followed live, posted to without loss, with runs and mentions."""
