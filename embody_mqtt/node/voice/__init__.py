"""Speaking and listening. Its libraries are an extra, so each is imported only when it is needed."""
