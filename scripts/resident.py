from pathlib import Path


def resident_bytes(field):
    """This process's memory on Linux: `VmRSS` now, or `VmHWM` at its peak."""
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])
