"""The role of each column in a table."""

from dataclasses import dataclass, field


@dataclass
class Roles:
    """A layout, and the columns that it reads. Others are attributes, or are left out."""

    layout: str
    objects: list[str]
    variable: str | None = None  # the column that names each row's variable
    values: list[str] = field(default_factory=list)  # measurements, or the frequencies of bins
    quantiles: dict[str, dict[float, str]] = field(default_factory=dict)  # by variable and level
    sizes: dict[str, str] = field(default_factory=dict)  # the sample size, by variable
    bins: list[str] = field(default_factory=list)  # a column of labels, or two of ends
    bin_columns: dict[str, list[str]] = field(default_factory=dict)  # by variable
    frequency: str | None = None  # what the frequencies are, if their heading says so
    weights: str | None = None
    unit: str | None = None
    level: str | None = None  # the column that names each row's quantile

    @property
    def used(self) -> set[str | None]:
        return {
            *(self.variable, self.weights, self.level, self.unit if self.variable else None),
            *(*self.objects, *self.values, *self.sizes.values(), *self.bins),
            *(name for columns in self.quantiles.values() for name in columns.values()),
            *(name for columns in self.bin_columns.values() for name in columns),
        }
