"""How long the command takes to start: with nothing compiled yet, and afterwards.

python benchmarks/startup.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time


def seconds(cache, *arguments):
    start = time.perf_counter()
    command = [sys.executable, "-m", "edgewise", *arguments]
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    if environment.pop("PYTHONDONTWRITEBYTECODE", None):  # an installed copy has its bytecode
        environment["PYTHONPYCACHEPREFIX"] = cache
    subprocess.run(command, check=True, capture_output=True, env=environment, cwd=cache)
    return time.perf_counter() - start


def main():
    with tempfile.TemporaryDirectory() as cache:
        print(f"edgewise demo, first run: {seconds(cache, 'demo'):.1f} s")
        for arguments in (["demo"], ["--help"], ["compare", "--help"]):
            median = statistics.median(seconds(cache, *arguments) for _ in range(5))
            print(f"edgewise {' '.join(arguments)}: {median:.2f} s")


if __name__ == "__main__":
    main()
