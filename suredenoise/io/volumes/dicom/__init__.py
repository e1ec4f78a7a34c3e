"""DICOM: a file of one or more frames, or a folder that is one series. Outputs are new, derived images."""

from suredenoise.io.volumes.dicom.reader import are_one_series, read
from suredenoise.io.volumes.dicom.writer import write

__all__ = ["are_one_series", "read", "write"]
