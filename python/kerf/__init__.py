"""Kerf, a CUDA profiler: capture, analyse and compare from Python. The manual's page is docs/python.md."""

from kerf import _core
from kerf._capture import Capture, capture
from kerf._compare import compare
from kerf._core import Error
from kerf._dataset import write_dataset
from kerf._diff import Comparison, diff
from kerf._report import Report, open
from kerf._table import Table
from kerf._values import Record, ReportWarning

__version__ = _core.version
__all__ = [
    "Capture",
    "Comparison",
    "Error",
    "Record",
    "Report",
    "ReportWarning",
    "Table",
    "capture",
    "compare",
    "diff",
    "open",
    "write_dataset",
]
