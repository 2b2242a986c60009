from . import findings as findings
from . import inputs as inputs
from . import partitions as partitions
from . import tables as tables
from .report import Report as Report
