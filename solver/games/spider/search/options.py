"""The solver's options. This module must not import numba, so that --help starts quickly."""

from dataclasses import replace

from solver.core.options import SEARCH_OPTION, Option, create_effort_option

SHORTEN = Option("shorten", "Go on to look for a much shorter win, which is not proved shortest.", False)
SHORTENING_EFFORT = replace(create_effort_option(10, 1000), required_flag="shorten")

SOLVER_OPTIONS = (SEARCH_OPTION, SHORTEN, SHORTENING_EFFORT)
