"""The c.Fairmark.* settings of nbgrader_config.py."""

from traitlets import Bool, Dict, Enum, Float, Integer, List, Unicode
from traitlets.config import Configurable


class Fairmark(Configurable):
    """docs/settings.md describes each one."""

    seed = Integer(0, min=0).tag(config=True)

    sandbox = Bool(True).tag(config=True)
    runner = Enum(("auto", "fork", "fresh", "kernel"), "auto").tag(config=True)
    allow_paths = List(Unicode()).tag(config=True)
    allow_env = List(Unicode()).tag(config=True)
    allow_network = Bool(False).tag(config=True)

    notebook_timeout = Float(None, allow_none=True, min=0).tag(config=True)
    memory_mb = Integer(2048, min=16).tag(config=True)
    max_processes = Integer(64, min=1).tag(config=True)
    file_size_mb = Integer(256, min=1).tag(config=True)
    disk_mb = Integer(1024, min=1).tag(config=True)
    output_mb = Float(8, min=0.01).tag(config=True)
    submission_mb = Integer(500, min=1).tag(config=True)

    timezone = Unicode("UTC").tag(config=True)
    due_dates = Dict().tag(config=True)
    grace_minutes = Float(0, min=0).tag(config=True)
    late_percent_per_day = Float(None, allow_none=True, min=0, max=100).tag(config=True)
    free_late_days = Integer(0, min=0).tag(config=True)
    extensions = Dict(Dict()).tag(config=True)
    late_by = Dict().tag(config=True)
    dropped = Dict().tag(config=True)

    database_wait = Float(30, min=0).tag(config=True)
    cluster_wait = Float(15, min=0).tag(config=True)
