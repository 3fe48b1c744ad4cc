import sys

from .keeper import main

main(int(sys.argv[1]))
