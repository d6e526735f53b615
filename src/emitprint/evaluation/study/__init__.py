"""Studies: many methods on the same splits and draws, described by a small TOML file."""
