"""`python -m hettui`."""

from hettui.cli.main import main

if __name__ == "__main__":
    main()
