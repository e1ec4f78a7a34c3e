"""``python -m suredenoise``."""

from suredenoise.cli import main

if __name__ == "__main__":
    main()
