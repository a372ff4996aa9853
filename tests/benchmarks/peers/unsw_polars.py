"""`hettui map` on a raw UNSW-NB15 file, in Polars with rolling windows on two threads."""

import json
import os
import sys

os.environ.setdefault("POLARS_MAX_THREADS", "2")

import polars as pl

TEXT, PORTS, CLASS = [0, 2, 4, 5, 13], [1, 3], 47
WINDOW, REACH = 15, 100


def read(path):
    """The features as floats, and a `label` column."""
    names = [f"c{number}" for number in range(CLASS + 2)]
    kinds = dict.fromkeys(names, pl.Float64) | {
        names[number]: pl.String for number in (*TEXT, *PORTS, CLASS)
    }
    frame = pl.read_csv(path, has_header=False, schema=kinds, ignore_errors=True)

    def coded(name):
        values = frame[name].fill_null("").unique(maintain_order=True)
        return pl.col(name).fill_null("").cast(pl.Enum(values)).to_physical()

    def port(name):
        hexadecimal = pl.col(name).str.strip_prefix("0x").str.to_integer(base=16, strict=False)
        return pl.col(name).cast(pl.Int64, strict=False).fill_null(hexadecimal)

    frame = frame.with_columns(*(coded(names[n]) for n in TEXT), *(port(names[n]) for n in PORTS))
    label = pl.col(names[CLASS]).fill_null("normal").str.strip_chars()
    return frame.select(pl.col(names[:CLASS]).cast(pl.Float64).fill_null(0), label=label)


def context_z(normal, attacks, places):
    """Each attack row's z against the window of normal rows that ends at its place."""
    z = []
    for name in normal.columns:
        # Measured from the first value, or a rolling variance loses a timestamp's last digits.
        column, values = pl.col(name) - normal[name][0], pl.lit(attacks[name]) - normal[name][0]
        mean = column.rolling_mean(WINDOW, min_samples=1).gather(places)
        std = column.rolling_std(WINDOW, min_samples=1, ddof=0).gather(places)
        # A window is flat when the run of equal values that ends it is as long as it is.
        row = pl.int_range(pl.len())
        run_start = pl.when(column != column.shift()).then(row).forward_fill().fill_null(0)
        varies = run_start.gather(places) > (pl.lit(places) - WINDOW + 1).clip(0)
        z.append(pl.when(varies).then((values - mean).abs() / std).otherwise(0).alias(name))
    return normal.select(z)


def scores(frame):
    """By attack: its point, collective and contextual score."""
    features = frame.drop("label").columns
    is_normal = frame["label"] == "normal"
    normal = frame.filter(is_normal).drop("label")
    attacks = frame.with_row_index().filter(~is_normal)
    gaps = is_normal.cast(pl.Int64).cum_sum().filter(~is_normal)

    def by_attack(table):
        return table.with_columns(attacks["label"]).group_by("label").mean().sort("label")

    def outlying(name):
        away = (pl.col(name) - normal[name].mean()).abs()
        return (away >= 2 * normal[name].std(ddof=0)) & (away > 0)

    shares = by_attack(attacks.select(map(outlying, features)))
    point = shares.drop("label").to_numpy() > 0.5
    contextual = ~point
    for side, before in ((normal, gaps), (normal.reverse(), len(normal) - gaps)):
        z = context_z(side, attacks, (before - 1).clip(0))
        contextual &= by_attack(z).drop("label").to_numpy() >= 2
    for place, name in enumerate(shares["label"]):
        rows = attacks.filter(label=name)["index"].cast(pl.Int64)
        near = rows.search_sorted(rows + REACH, "right") - rows.search_sorted(rows - REACH, "left")
        yield name, [100 * point[place].mean(), near.mean() - 1, 100 * contextual[place].mean()]


if __name__ == "__main__":
    print(json.dumps(dict(scores(read(sys.argv[1])))))
