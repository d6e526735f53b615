"""Files, folders, manifests, arrays and live streams as lazy recordings, and the writers."""

from emitprint.recordings.recording import ReadOptions, Recording, Span
from emitprint.recordings.sigmf_writer import write_annotations, write_sigmf
from emitprint.recordings.sources import Source, open_recordings, source_files
from emitprint.recordings.spreadsheet import manifest_name, write_csv
from emitprint.recordings.stream import stream_chunks

__all__ = [
    "ReadOptions",
    "Recording",
    "Source",
    "Span",
    "manifest_name",
    "open_recordings",
    "source_files",
    "stream_chunks",
    "write_annotations",
    "write_csv",
    "write_sigmf",
]
