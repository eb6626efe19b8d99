"""Sample types, resampling, echo cancellation, and what a transport must offer."""
