"""A thin front for the shell."""

from deap_fs.cli._app import main
