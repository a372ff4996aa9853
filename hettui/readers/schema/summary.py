"""What the pieces read so far hold, and what can be judged only once every row has been seen."""

from dataclasses import dataclass, field, replace

from hettui.core.errors import InputError
from hettui.core.wording import counted
from hettui.flows.columns import Kind, Role
from hettui.flows.origin import Repair
from hettui.readers.formats.reader import Cells, Reader
from hettui.readers.options import ReadOptions
from hettui.readers.repairs import NOT_A_FLOW, TWO_WAYS, UNREADABLE_ROW, WORD, WRONG_WIDTH, merged
from hettui.readers.schema.plan import ANY_KIND, Plan, by_name, date_order
from hettui.readers.values.cells import ColumnEvidence, convert
from hettui.readers.values.notation import Separator, Spelling

_DAY_NUMBERS = (35_000, 55_000)  # 1995 to 2050


@dataclass
class Summary:
    """The sizes, evidence, labels and repairs of some parts, in order."""

    sizes: list[int] = field(default_factory=list)
    """The rows of each part."""
    files: list[int] = field(default_factory=list)
    """The file of each part."""
    names: dict[str, str] = field(default_factory=dict)
    """The keys found in JSON, by their lower case."""
    evidence: dict[str, ColumnEvidence] = field(default_factory=dict)
    labels: dict[str, Repair] = field(default_factory=dict)
    repairs: list[Repair] = field(default_factory=list)
    first_line: int = 0

    def add(self, other: "Summary") -> None:
        """Take in the parts that follow."""
        self.first_line = self.first_line or other.first_line
        self.sizes += other.sizes
        self.files += other.files
        self.names = self.names | {k: n for k, n in other.names.items() if k not in self.names}
        for name, evidence in other.evidence.items():
            self.evidence[name] = self.evidence.get(name, ColumnEvidence()) + evidence
        for raw, place in other.labels.items():
            self.labels[raw] = merged([self.labels[raw], place])[0] if raw in self.labels else place
        self.repairs = list(merged(self.repairs + other.repairs))


def check_rows(summary: Summary, patience: int) -> None:
    """Refuse data in which most rows cannot be read, once more than `patience` could not."""
    bad = [repair for repair in summary.repairs if repair.kind in (WRONG_WIDTH, UNREADABLE_ROW)]
    lost = sum(repair.count for repair in bad)
    kept = sum(summary.sizes)
    if lost > max(kept, patience):
        fault = bad[0].kind.removesuffix(", left out")
        cause = f"{fault}, and {lost:,} of {lost + kept:,} rows cannot be read"
        raise InputError(cause, "Check its separators and quotes", bad[0].file, bad[0].line)


def check_not_empty(summary: Summary, file: str) -> None:
    """Refuse data with no flows."""
    if sum(summary.sizes):
        return
    if others := sum(repair.count for repair in summary.repairs if repair.kind == NOT_A_FLOW):
        cause = f"has no flows among its {counted(others, 'record')}"
        raise InputError(cause, "Have the sensor log flow events too", file)
    raise InputError("has no flows in it", "Check how it was exported", file)


def final_repairs(summary: Summary, plan: Plan, options: ReadOptions, file: str) -> list[Repair]:
    """The repairs worth telling. Refuses numbers and dates that can be read two ways."""
    repairs = []
    for repair in summary.repairs:
        if repair.kind == TWO_WAYS:
            cause = (
                f"a separator in {repair.column!r} may be for decimals or thousands, as in 1,234"
            )
            fix = "Give --decimal point or --decimal comma"
            raise InputError(cause, fix, repair.file, repair.line)
        if repair.kind == WORD and _was_meant_for_numbers(repair.column, summary, plan):
            repairs.append(replace(repair, kind="not a number or time, so its column is text"))
        elif repair.kind not in (WORD, TWO_WAYS):
            repairs.append(repair)
    return repairs + _open_dates(summary, plan, options, file)


def note_day_numbers(sample: Cells, plan: Plan, reader: Reader) -> None:
    """Times that all look like a spreadsheet's days since 1900 may as well be seconds of a day."""
    cells = by_name(sample, plan.profile)
    for name in (name for name, role in plan.roles.items() if role is Role.TIME):
        if name.casefold() in cells:
            times = convert(cells[name.casefold()], plan.notations[name])
            days = (times.values > _DAY_NUMBERS[0]) & (times.values < _DAY_NUMBERS[1])
            if days.all() and not times.evidence(cells[name.casefold()]).times:
                kind = "times taken as seconds, but they may be a spreadsheet's day numbers"
                reader.log.add(kind, sample.lines[:1], name)


def _was_meant_for_numbers(column: str, summary: Summary, plan: Plan) -> bool:
    evidence = summary.evidence[column]
    role = plan.roles[column]
    if (
        plan.notations[column].comma is Separator.LIST
        and Spelling.LIST_COMMAS not in evidence.spellings
    ):
        return True  # they may be fractions after all
    return role not in ANY_KIND or (
        role is None and evidence.numbers + evidence.times > evidence.texts
    )


def _open_dates(summary: Summary, plan: Plan, options: ReadOptions, file: str) -> list[Repair]:
    """One day is the same whichever it is, so it gets a note. The gaps between several are not."""
    notes = []
    for name, evidence in summary.evidence.items():
        if options.dates or plan.kinds[name] is not Kind.TIME:
            continue
        days = evidence.open_days
        orders = {date_order({day}) for day in days}
        if orders == {"day-first", "month-first", ""}:
            cause = "some dates have the day first and some the month, so others could have either"
            raise InputError(cause, "Write the dates one way, or give --dates", file)
        unsure = sorted(day for day in days if day[0] != day[1])
        if unsure and not (plan.profile.dates or any(orders)):
            date = "{:02}/{:02}/{}".format(*unsure[0])
            cause = f"the date {date} may have its day or its month first"
            if len(days) > 1:
                fix = "Give --dates day-first or --dates month-first"
                raise InputError(f"in {name!r}, {cause}", fix, file)
            kind = f"{cause}, taken as day first (see --dates)"
            notes.append(Repair(kind, name, evidence.times, file, summary.first_line))
    return notes
