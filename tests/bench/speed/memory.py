from pathlib import Path


def peak_megabytes():
    """Of this process. getrusage would count the memory of the one that started it."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024
