"""ADS-B frames: finding them, reading their address and hiding their content."""
