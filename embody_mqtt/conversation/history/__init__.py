"""What was asked and answered, as the bus carried it."""
