"""`python -m kernelhouse.kernels`: the workloads on a machine without the rest of kernelhouse."""

import sys

from .cg.cli import main

sys.exit(main())
