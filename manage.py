#!/usr/bin/env python
"""Django's own commands, for development. Operators use `opensolve`."""

import os
import sys

from django.core.management import execute_from_command_line

from opensolve.errors import Refusal

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "opensolve.settings")
    try:
        execute_from_command_line(sys.argv)
    except Refusal as refusal:
        sys.exit(f"Error: {refusal}")
