"""Example configurations, installed so that `embody config init --example` can copy them."""
