"""Moves the registry alias `champion` on evidence, and moves it back."""

import json
from dataclasses import dataclass
from typing import Literal

import numpy as np

from splicescape.errors import SplicescapeError
from splicescape.evaluation.ranking import ranking_metrics
from splicescape.pipelines.labelled_data import LabelledConfig, LabelledData, leaked
from splicescape.pipelines.train_modulator import CHALLENGER
from splicescape.runtime import registry
from splicescape.runtime.model_store import DEFAULT_NAME, open_model
from splicescape.runtime.tracking import tracked_run

CHAMPION = "champion"
_REPLACED = "replaced_champion"


class PromoteConfig(LabelledConfig):
    name: str = DEFAULT_NAME
    version: str | None = None
    split: Literal["validation", "all"] = "validation"


@dataclass(frozen=True)
class Decision:
    """`ap` has each set's average precision, by role."""

    name: str
    challenger: str
    champion: str | None
    ap: dict[str, dict[str, float]]

    @property
    def promoted(self) -> bool:
        return all(each[CHALLENGER] >= each.get(CHAMPION, 0) for each in self.ap.values())

    def __str__(self) -> str:
        lines = [
            f"{name}: " + ", ".join(f"{role} AP {value:.4f}" for role, value in each.items())
            for name, each in self.ap.items()
        ]
        if self.promoted:
            return "\n".join([*lines, f"Version {self.challenger} is now models:/{self.name}@{CHAMPION}."])
        return "\n".join(
            [*lines, f"Version {self.challenger} is worse, so {self.champion} stays {CHAMPION}."]
        )


def promote(config: PromoteConfig) -> Decision:
    challenger = config.version or registry.alias_version(config.name, CHALLENGER)
    champion = registry.alias_version(config.name, CHAMPION)
    if challenger is None:
        raise SplicescapeError(
            f"{config.name} has no {CHALLENGER}: run `tune` or `train-modulator`, or give --version"
        )
    if challenger == champion:
        raise SplicescapeError(f"version {champion} of {config.name} is {CHAMPION} already")
    versions = {CHALLENGER: challenger} | ({CHAMPION: champion} if champion else {})
    models = {role: open_model(f"models:/{config.name}/{version}")[0] for role, version in versions.items()}
    labelled = LabelledData(config)
    with tracked_run("promote", config.model_dump() | versions) as run:
        ap: dict[str, dict[str, float]] = {}
        for found in labelled.sets:
            chosen = found.examples if config.split == "all" else found.subset(config.split)
            examples = [each for each in chosen if each.label is not None]
            for role, model in models.items():
                if seen := leaked(model, examples):
                    raise SplicescapeError(
                        f"the {role} was trained on {len(seen):,} of the {len(examples):,} variants of "
                        f"{found.name}, such as {seen[0].id}: a leaked evaluation decides nothing"
                    )
            scores = {
                role: labelled.probabilities(model, examples) for role, model in models.items() if examples
            }
            common = np.isfinite(list(scores.values())).all(0)
            labels = np.array([each.label for each in examples])[common]
            if len(set(labels.flat)) < 2:
                raise SplicescapeError(
                    f"{found.name} needs variants of both classes in the split {config.split!r}"
                )
            ap[found.name] = {role: ranking_metrics(labels, each[common])[1] for role, each in scores.items()}
            run.log_metrics({f"{found.name}/{role}_ap": value for role, value in ap[found.name].items()})
        decision = Decision(config.name, challenger, champion, ap)
        if registry.alias_version(config.name, CHAMPION) != champion:
            raise SplicescapeError(f"the {CHAMPION} of {config.name} changed meanwhile: run `promote` again")
        sets = {
            found.name: {"fingerprint": found.fingerprint, "ap": ap[found.name]} for found in labelled.sets
        }
        evidence = {"promoted": decision.promoted, "against": champion, "run": run.id, "sets": sets}
        tags = {"promotion": json.dumps(evidence)} | (
            {_REPLACED: champion} if decision.promoted and champion else {}
        )
        registry.set_version_tags(config.name, challenger, tags)
        run.set_tags({"promoted": decision.promoted})
        if decision.promoted:
            registry.set_alias(config.name, CHAMPION, challenger)
    return decision


def roll_back(name: str = DEFAULT_NAME) -> str:
    """Gives `champion` back to the version that the present one replaced. Returns that version."""
    champion = registry.alias_version(name, CHAMPION)
    earlier = champion and registry.version_tags(name, champion).get(_REPLACED)
    if not earlier:
        raise SplicescapeError(f"{name} has no earlier {CHAMPION} to go back to")
    with tracked_run("rollback", {"name": name, "from": champion, "to": earlier}):
        registry.set_alias(name, CHAMPION, earlier)
    return earlier
