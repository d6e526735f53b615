"""Enrolled emitters: scoring, rejection, adaptation and clustering."""

from emitprint.gallery.gallery import Gallery

__all__ = ["Gallery"]
