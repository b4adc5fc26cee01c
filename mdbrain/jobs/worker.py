"""What the bridge needs of the jobs."""

from mdbrain.jobs.learning import drain
from mdbrain.jobs.table import start_worker

__all__ = ["drain", "start_worker"]
