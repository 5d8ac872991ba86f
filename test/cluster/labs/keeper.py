"""Runs a command, adopts its orphans and reaps them: all that it starts stays below this process, which ends last."""
import ctypes
import os
import subprocess
import sys

PR_SET_CHILD_SUBREAPER = 36
if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
    sys.exit("Cannot adopt orphans.")
try:
    daemon = subprocess.Popen(sys.argv[1:])
except FileNotFoundError:
    sys.exit(f"The cluster tests need {sys.argv[1]} on the PATH.")
try:
    while True:
        os.wait()
except ChildProcessError:
    pass
