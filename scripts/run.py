"""`python -m MODULE ARGUMENTS`, less the quotes that project.yml's commands keep on Windows."""

import runpy
import sys

if __name__ == "__main__":
    sys.argv = [own[1:-1] if own[:1] + own[1:][-1:] == '""' else own for own in sys.argv[1:]]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
