"""`python -m catint_dask` is `catint`."""

import sys

from catint_dask.cli.main import program

if __name__ == "__main__":
    sys.exit(program())
