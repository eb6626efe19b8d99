"""What the persona is doing and feeling, as pure logic. The clock is passed in."""
