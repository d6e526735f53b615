"""The one training loop, and the default recipe."""
