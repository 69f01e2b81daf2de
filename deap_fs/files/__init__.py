"""Reading tables from files, and writing files so that a failure loses nothing."""

from deap_fs.files._atomic import make_folder, unwritable, write_together
from deap_fs.files._job import Dialect, ReadOptions, find_column
from deap_fs.files._numbers import MISSING, cell_number
from deap_fs.files._read import read_file, read_table
from deap_fs.files._reading import Reading, Untyped
from deap_fs.files._samples import SAMPLE
