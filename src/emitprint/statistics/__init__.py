"""Closed-form features of a burst."""
