from dataclasses import replace

from hettui.core.runners import Runner


def in_blocks(flows, rows):
    """The same flows, to be read in blocks of so many rows."""
    return replace(flows, runner=Runner(block_rows=rows))
