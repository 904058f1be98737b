"""From a file's bytes to a `Document`: pick the reader by content, read, describe the result."""

from cenote_pipeline.readers.names import check_file_size, claimed_type
from cenote_pipeline.readers.reading import extract
from cenote_pipeline.readers.versions import reader_version

__all__ = ["check_file_size", "claimed_type", "extract", "reader_version"]
