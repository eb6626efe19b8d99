"""The blueprints, which `embody install home-assistant` saves in Home Assistant."""
