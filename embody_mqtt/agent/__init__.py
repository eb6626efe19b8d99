"""What every agent does, whichever brain it has."""
