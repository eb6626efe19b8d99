"""What of a reply is spoken, and in which pieces. No I/O."""
