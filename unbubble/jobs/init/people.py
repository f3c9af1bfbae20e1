"""Give each column of people to the first recogniser that takes it."""

from collections.abc import Callable
from dataclasses import dataclass

from unbubble.jobs.init import accounts, minors
from unbubble.jobs.init.attributes import looks_protected
from unbubble.jobs.init.guesses import Column, Finding
from unbubble.jobs.init.sampling import Attachment, Sample
from unbubble.jobs.init.tenants import tenants
from unbubble.jobs.init.times import Times


@dataclass(frozen=True)
class People:
    tenants: list[Finding]
    minors: list[Finding]
    standing: list[Finding]
    opt_outs: list[Finding]
    last_seen: list[Finding]
    other_columns: list[Column]

    @property
    def tenant_columns(self) -> list[Column]:
        return [finding.column for finding in self.tenants if finding.column]


def recognize(
    sample: Sample,
    columns: list[Column],
    attachments: list[Attachment],
    pairs: list[list[str]],
    protected: str | None,
) -> People:
    left = list(columns)

    def claim(findings: list[Finding | None]) -> list[Finding]:
        found = [finding for finding in findings if finding]
        taken = {finding.column.name for finding in found if finding.column}
        left[:] = [column for column in left if column.name not in taken]
        return found

    def each(recognizer: Callable[[Column], Finding | None]) -> list[Finding]:
        # A gender that is "hidden" hides nobody.
        return claim(
            [recognizer(c) for c in left if c.name != protected and not looks_protected(c)]
        )

    young = claim([minors.minor(column) for column in left])
    standing, opt_outs = each(accounts.standing), each(accounts.opt_out)
    standing += claim([accounts.sanction(attachment) for attachment in attachments])
    last_seen = claim([accounts.last_seen(left)])
    undated = [c for c in left if c.name != protected and not ((t := Times.of(c)) and t.are_dates)]
    parted = claim(list(tenants(sample, undated, pairs)))
    return People(parted, young, standing, opt_outs, last_seen, left)
