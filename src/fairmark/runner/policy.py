"""What a submission may use and see."""

from __future__ import annotations

from dataclasses import dataclass, field

MIB = 2**20


@dataclass(frozen=True)
class Policy:
    sandbox: bool = True
    network: bool = False
    environment: dict[str, str] = field(default_factory=dict)  # beyond the clean one
    readable: list[str] = field(default_factory=list)  # beyond the system and the Python installation
    secret: list[str] = field(default_factory=list)  # never readable, nor anything inside
    private: list[str] = field(default_factory=list)  # not readable as a whole, but may hold a Python
    results: str = ""  # the secret folder that grading fills, which may not exist yet

    cell_seconds: float = 30
    notebook_seconds: float = 300
    memory_mb: int = 2048
    max_processes: int = 64
    file_size_mb: int = 256
    disk_mb: int = 1024
    output_mb: float = 8

    def describe(self, sandbox: str) -> str:
        """`sandbox` is what the sandbox that is in force says of itself."""
        limits = (
            f"Limits: {self.cell_seconds:g} s a cell, {self.memory_mb} MiB of memory, "
            f"{self.max_processes} processes, {self.disk_mb} MiB of files, "
            f"{self.output_mb:g} MiB of output."
        )
        if not self.sandbox:
            return f"Sandbox: OFF. Students' code runs with your rights.\n{limits}"
        return f"{sandbox}\n{limits}"
