"""What a user can set about training."""

from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

from hettui.core.errors import SettingError
from hettui.core.settings import Settings, setting

ModelName = Literal[
    "boosted",
    "mld",
    "mld-no-gan",
    "mld-no-pretraining",
    "binary-relevance",
    "classifier-chains",
    "calibrated-label-ranking",
    "ml-knn",
    "single-label",
    "enhanced-adaboost",
    "adaboost",
    "forest",
    "lm-network",
]
MODEL_NAMES: tuple[ModelName, ...] = get_args(ModelName)
DEFAULT_MODEL: ModelName = "boosted"
Split = Literal["random", "time", "host", "all"]


@dataclass(frozen=True)
class ModelSettings(Settings):
    """What fitting needs. Each model reads the settings that name it."""

    seed: int = setting(0, "Seeds the split, the sample and the model.", least=0, most=2**31 - 1)
    repeats: int = setting(
        1, "Run so many times, each with the next seed, and pool the figures.", least=1, most=100
    )
    max_rows: int = setting(200_000, "Above this many training rows, sample by class.", least=100)
    rounds: int = setting(150, "boosted, single-label: rounds a class.", least=1, most=10_000)
    trees: int = setting(100, "forest, enhanced-adaboost: the forest's trees.", least=1, most=5000)
    stages: int = setting(50, "adaboost, enhanced-adaboost: AdaBoost's trees.", least=1, most=5000)
    depth: int = setting(8, "adaboost, enhanced-adaboost: their depth.", least=1, most=64)
    step: float = setting(0.2, "adaboost, enhanced-adaboost: the learning rate.", above=0, most=2)
    support: float = setting(0.3, "enhanced-adaboost: MTSC's support threshold.", least=0, most=1)
    base_trees: int = setting(25, "Multi-label baselines: trees a forest.", least=1, most=5000)
    neighbours: int = setting(10, "ml-knn: k.", least=1, most=100)
    epochs: int = setting(30, "mld: epochs of fine-tuning.", least=1, most=10_000)
    pretrain_epochs: int = setting(5, "mld: epochs of the autoencoder.", least=1, most=10_000)
    gan_steps: int = setting(300, "mld: steps of each generator.", least=1, most=1_000_000)
    gradient_penalty: float = setting(
        10.0, "mld: the gradient penalty's weight.", least=0, most=1e3
    )
    other_attacks: float = setting(0.5, "mld: the other-attacks term's weight.", least=0, most=1)
    select: Literal["paper", "pca"] = setting(
        "paper", "lm-network: the paper's eight inputs, or those chosen by critical eigenvalue."
    )
    hidden: int = setting(10, "lm-network: hidden units.", least=1, most=100)
    lm_epochs: int = setting(320, "lm-network: the most epochs.", least=1, most=10_000)

    def each_repeat(self) -> list[Self]:
        """The settings of each run: the seed, and those after it."""
        return [replace(self, seed=(self.seed + n) % 2**31) for n in range(self.repeats)]


@dataclass(frozen=True)
class _SplitSettings(Settings):
    split: Split = setting(
        "random",
        "Hold out random rows, the latest ones, or whole source hosts. time and host also show"
        " their gap to random, and all shows both gaps. Near-duplicates stay on one side.",
    )
    holdout: float | None = setting(
        None,
        "The share of distinct rows kept to measure on: 0.3, or 0.25 for lm-network alone.",
        least=0,
        most=0.9,
        metavar="SHARE",
    )
    families: bool = setting(False, "Group KDD's attacks into DoS, Probe, R2L and U2R.")


@dataclass(frozen=True)
class _OneModel(Settings):
    model: ModelName = setting(DEFAULT_MODEL, f"One of {', '.join(MODEL_NAMES)}.", metavar="NAME")


@dataclass(frozen=True)
class _SomeModels(Settings):
    model: tuple[str, ...] = setting(
        (DEFAULT_MODEL, "enhanced-adaboost", "forest"),
        f"Any of {', '.join(MODEL_NAMES)}; or a classifier, as module:Class(option=value).",
        metavar="NAME",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.model:
            raise SettingError("model must name at least one model.")


# The last base's fields come first, so help and forms open with the model and the split.
@dataclass(frozen=True)
class PipelineSettings(ModelSettings, _SplitSettings):
    """What `train` and `compare` share."""


@dataclass(frozen=True)
class TrainSettings(PipelineSettings, _OneModel):
    """The settings of `train`."""


@dataclass(frozen=True)
class CompareSettings(PipelineSettings, _SomeModels):
    """The settings of `compare`."""

    SECTION = "compare"
