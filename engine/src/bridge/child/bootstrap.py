"""Given to `python -c`. Imports the other files from the folder that playsim has put them in."""

import sys

if sys.hexversion < 0x030800F0:
    sys.exit("playsim needs Python 3.8 or later")
# In place of the working folder, whose files must not shadow Python's own.
sys.path[:] = [sys.argv[1]] + [folder for folder in sys.path if folder]
__import__("playsim_child").main()
