import os
import sys

from .keeper import main

channel, python_path = sys.argv[1:]
# The run's whole import path came in this variable, and would mislead another Python that a solver starts.
os.environ["PYTHONPATH"] = python_path
main(int(channel))
