"""The playground's limits. They are tighter than the engine's, as a web request waits for the answer."""

MAX_BYTES = 2_000_000
MAX_TYPED = 200_000
MAX_VARIABLES = 200
MAX_VALUES = 2000
MAX_NAME = 200
MAX_CELLS = 500_000
MAX_QUERIES = 20
MAX_ARROWS = 1000
MAX_EXPORT = 20_000_000
CPU_SECONDS = 10
WALL_SECONDS = 25
MEMORY_BYTES = 2 * 2**30
MAX_LINKED_QUERY = 300
SMALL_CELLS = 10_000
SMALL_VALUES = 120
"""A model within both limits is shown about as quickly as the calculator's advice, and so needs no lock."""
NICENESS = 5
"""A quarter of a contested core. At the lowest priority, a busy server would let even tiny runs time out."""
KEPT = 10
"""So many of each person's experiments are stored."""
