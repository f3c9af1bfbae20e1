"""The checked settings of the algorithms, which every interface shares."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import model_validator

from unbubble.errors import near_match
from unbubble.settings.declared import Suggesting
from unbubble.settings.kinds import listed
from unbubble.settings.validation import Strict, validated


class Settings(Suggesting, Strict):
    @model_validator(mode="after")
    def _agree(self) -> Self:
        if not self.protected:
            self._needs_no_attribute()
        if self.mixes and (parted := sorted(set(self.protected) & set(self.within))):
            raise ValueError(
                f"no list can mix people by {parted[0]!r} while pairs must agree on it; take it "
                "out of `within` or of `protected`"
            )
        if both := sorted(set(self.protected) & set(self.properties)):
            raise ValueError(f"{both[0]!r} is protected, so take it out of `properties`")
        targeted = self.target_modred if isinstance(self.target_modred, dict) else {}
        for setting, names, allowed in (
            ("numeric", self.numeric, self.protected + self.properties),
            ("public", self.public, self.protected),
            ("target_modred", targeted, self.protected),
        ):
            if stray := [name for name in names if name not in allowed]:
                raise ValueError(
                    f"`{setting}` names {stray[0]!r}, which is not one of the attributes in use. "
                    + near_match(stray[0], allowed)
                )
        if isinstance(self.max_exposure, int) and self.max_exposure < self.top_k:
            raise ValueError("lists cannot be filled with `max_exposure` below `top_k`; raise it")
        return self

    def _needs_no_attribute(self) -> None:
        if self.fairness != "off":
            raise ValueError(
                "no protected attribute was named. Name one in `protected` (--protected), or for "
                'plain suggestions set `fairness` to "off" (--fairness off)'
            )
        if self.infer != "off" or self.predictor == "flip":
            method = "inference" if self.infer != "off" else "flip"
            raise ValueError(f"{method} needs a protected attribute; name one in `protected`")

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """Return a copy with other values. What concerns only a dropped attribute goes with it."""
        kept = self.model_dump()
        if "protected" in changes:
            names = listed(changes["protected"])
            kept["properties"] = [name for name in self.properties if name not in names]
            kept["numeric"] = [
                name for name in self.numeric if name in [*names, *kept["properties"]]
            ]
            kept["public"] = [name for name in self.public if name in names]
            aims = zip(self.protected, self.targets, strict=True)
            kept["target_modred"] = {name: aim for name, aim in aims if name in names}
        return validated(type(self), kept | dict(changes))

    @property
    def mixes(self) -> bool:
        """Whether suggestions are steered across the protected attributes."""
        return self.fairness != "off" or self.predictor == "flip"

    @property
    def secret(self) -> bool:
        """Whether values are inferred, and nothing that is stored may give them away."""
        return self.infer != "off" and not self.store_inferred

    @property
    def targets(self) -> tuple[float, ...]:
        """The target of each protected attribute."""
        if isinstance(self.target_modred, dict):
            return tuple(self.target_modred.get(name, 1.0) for name in self.protected)
        return (self.target_modred,) * len(self.protected)
