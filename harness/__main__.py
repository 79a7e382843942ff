import sys

from harness.cli.main import program

sys.exit(program())
