"""`embody setup`: from nothing to a spoken answer."""
