"""Home Assistant's Assist, through the Wyoming protocol."""
