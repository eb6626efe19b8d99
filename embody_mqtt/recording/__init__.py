"""Sessions as JSON Lines: recording and replaying them."""
