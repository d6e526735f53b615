"""The splits and draws that every row of a study shares."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from emitprint.arrays import Iq
from emitprint.bursts import BurstSet
from emitprint.bursts.windowing import MIN_WINDOW, mean_power
from emitprint.errors import InputError
from emitprint.evaluation.noise import with_noise
from emitprint.evaluation.study import splits
from emitprint.evaluation.study.spec import Row, Study
from emitprint.simulation.kinds import KINDS
from emitprint.training.fit import draw_shots

HELD_OUT = "held out"


@dataclass(frozen=True)
class Condition:
    """A test set, as it is or brought down to a total SNR."""

    test: str
    snr_db: float | None = None

    def __str__(self) -> str:
        return self.test if self.snr_db is None else f"{self.test} at {self.snr_db:g} dB"


class Protocol:
    """Training bursts and test sets, and what a reader of the results must know about them.

    `source` names the user's data, and is None for simulated data. Without `tests`, they are split
    off `labeled` as the study says. The `unlabeled` bursts join the pool.
    """

    def __init__(
        self,
        study: Study,
        labeled: BurstSet,
        tests: Mapping[str, BurstSet],
        seed: int,
        source: str | None,
        unlabeled: BurstSet | None = None,
    ) -> None:
        self.study, self.seed, self.source = study, seed, source
        self.cautions: list[str] = []
        self.train, tests = (labeled, tests) if tests else self._split(labeled)
        names = sorted(map(str, set(self.train.emitters)))
        if len(names) < 2:
            raise InputError(
                f"{source}: has fewer than two emitters to train on, and a study compares how well "
                "they are told apart. Give more emitters, with several bursts of each."
            )
        self.unseen = _some(names, study.data.unseen, seed)
        self.emitters = [name for name in names if name not in self.unseen]
        self.tests = {name: self._cleaned(name, test) for name, test in tests.items()}
        self.unlabeled = self._untested(unlabeled) if unlabeled else labeled[:0]
        self.study = replace(study, shots=self._possible_shots())
        self.conditions = [Condition(t, snr) for t in self.tests for snr in (None, *study.snr_db)]
        self.added_db = [self._noise_to_add(condition) for condition in self.conditions]
        self._caution_single_recordings()
        self._shortened: dict[tuple[BurstSet, float], BurstSet] = {}

    def enrolled(self, draw: int) -> list[str]:
        """The emitters that have labels in this draw. The others are strangers."""
        strangers = _some(self.emitters, self.study.data.strangers, self.seed + draw)
        return [name for name in self.emitters if name not in strangers]

    def shots(self, row: Row, count: int, draw: int) -> BurstSet:
        """The labeled bursts, which are the same for every row."""
        candidates = _of(self._for(row, self.train), self.enrolled(draw))
        return draw_shots(candidates, count, self.seed + draw)[0]

    def pool(self, row: Row) -> BurstSet:
        """The unlabeled bursts, which are the same in every draw. A larger share extends them."""
        pool = self._for(row, self.train)
        if row.pool_of == "all":
            pool += self._for(row, self.unlabeled)
        else:
            pool = _of(pool, self.unseen if row.pool_of == "others" else self.emitters)
        order = np.random.default_rng([self.seed, len(pool)]).permutation(len(pool))
        return pool.select(np.sort(order[: math.ceil(row.pool_share * len(pool))]))

    def test_sets(self, row: Row) -> list[BurstSet]:
        """The bursts of each of `conditions`."""
        return [self._for(row, test) for test in self._noisy]

    def window(self, row: Row) -> int:
        """The samples that the row's network sees at once."""
        window = self.train.framing.window or 0
        return min(max(round(window * row.window_share), MIN_WINDOW), window)

    @cached_property
    def train_identity(self) -> str:
        """A hash that changes with anything in the training data."""
        return _identity(filter(None, [self.train, self.unlabeled]))

    @cached_property
    def test_identity(self) -> str:
        """The same for the test sets."""
        return _identity(self.tests.values())

    @cached_property
    def _noisy(self) -> list[BurstSet]:
        clean = [self.tests[condition.test] for condition in self.conditions]
        return [
            test if added is None else with_noise(test, added, self.seed)
            for test, added in zip(clean, self.added_db, strict=True)
        ]

    def _for(self, row: Row, bursts: BurstSet) -> BurstSet:
        """The bursts shortened along with the window, or a shorter one would still see them all."""
        if row.window_share == 1:
            return bursts
        share = self.window(row) / (bursts.framing.window or 1)

        def shorten(samples: Iq) -> Iq:
            start = samples[: round(share * len(samples))]
            return start / np.float32(math.sqrt(mean_power(start)) or 1)

        if (bursts, share) not in self._shortened:
            shortened = (replace(burst, samples=shorten(burst.samples)) for burst in bursts)
            framing = replace(bursts.framing, window=self.window(row))
            self._shortened[bursts, share] = BurstSet.from_bursts(shortened, framing)
        return self._shortened[bursts, share]

    def _split(self, labeled: BurstSet) -> tuple[BurstSet, dict[str, BurstSet]]:
        data, name, others = self.study.data, HELD_OUT, {}
        if data.across:
            (first, labeled), *rest = splits.by_column(labeled, data.across).items()
            name = f"{data.across} {first}, {HELD_OUT}"
            others = {f"{data.across} {value}": bursts for value, bursts in rest}
        if data.bursts is None:
            train, test = splits.hold_out(labeled, data.test_share, self.seed)
            return train, {name: test, **others}
        fewest = min(Counter(labeled.emitters).values())
        if fewest < sum(data.bursts):
            self.cautions.append(
                f"The protocol asks for {data.bursts[0]:,} bursts of each emitter to train and "
                f"{data.bursts[1]:,} to test, but an emitter has only {fewest:,} in all. They are "
                "divided in that proportion."
            )
        train, test = splits.first_and_next(labeled, *data.bursts)
        return train, {name: test, **others}

    def _cleaned(self, name: str, test: BurstSet) -> BurstSet:
        leaked = splits.leaks(test, self.train)
        if leaked.any():
            self.cautions.append(
                f"{leaked.sum():,} bursts of {name} are left out of the test, because they repeat "
                "or overlap a training burst."
            )
        test = _of(test.select(~leaked), set(map(str, test.emitters)) - self.unseen)
        if not set(test.emitters) & set(self.emitters):
            raise InputError(
                f"{self.source}: the test set {name!r} has no new burst of an emitter that is "
                "trained on. Test on other bursts of the same emitters, under the same names."
            )
        return test

    def _untested(self, unlabeled: BurstSet) -> BurstSet:
        """The unlabeled bursts, less those that are in training already or would leak a test."""
        leaked = splits.leaks(unlabeled, sum(self.tests.values(), self.train))
        if leaked.any():
            self.cautions.append(
                f"{leaked.sum():,} unlabeled bursts are left out of the pool, because they repeat "
                "or overlap a training or test burst."
            )
        return unlabeled.select(~leaked)

    def _possible_shots(self) -> list[int]:
        counts = Counter(self.train.emitters)
        fewest, name = min((counts[name], name) for name in self.emitters)
        possible = [count for count in self.study.shots if count <= fewest]
        cause = f"emitter {name} has {fewest:,} bursts to train on"
        if not possible:
            raise InputError(
                f"{self.source}: {cause}, fewer than the {self.study.shots[0]} shots asked for. "
                "Lower --shots, or record more."
            )
        if possible != self.study.shots:
            dropped = " and ".join(map(str, self.study.shots[len(possible) :]))
            self.cautions.append(f"The cells at {dropped} shots are left out: {cause}.")
        return possible

    def _noise_to_add(self, condition: Condition) -> float | None:
        """How far below the bursts' power added noise must lie for the condition's total SNR."""
        if condition.snr_db is None:
            return None
        data = self.study.data
        own = KINDS[data.simulate].snr_db if self.source is None else data.snr_db
        if own is None:
            measured = [b.snr_db for b in self.tests[condition.test] if b.snr_db is not None]
            own = float(np.median(measured)) if measured else math.inf
        if own == math.inf and condition.snr_db == self.study.snr_db[0]:
            self.cautions.append(
                f"The SNR of {condition.test} is unknown, so its own noise comes on top of each "
                "stated SNR. Give `snr_db` under [data] to count it in."
            )
        if own <= condition.snr_db:
            self.cautions.append(f"{condition} has no noise added: it is at {own:.0f} dB already.")
            return None
        present, total = 10 ** (-own / 10), 10 ** (-condition.snr_db / 10)
        return -10 * math.log10((total - present) / (1 + present))

    def _caution_single_recordings(self) -> None:
        heard = {(burst.emitter, splits.recording_of(burst)) for burst in self.train}
        recordings = Counter(emitter for emitter, _ in heard)
        lone = sum(recordings[name] == 1 for name in self.emitters)
        if not lone:
            return
        who = (
            "Each" if lone == len(self.emitters) else f"In {lone} of {len(self.emitters)} cases, an"
        )
        caution = (
            f"{who} emitter comes from a single recording in training, so the channel, rather than "
            "the radio, may be what was learnt."
        )
        for name, test in self.tests.items():
            if all((b.emitter, splits.recording_of(b)) in heard for b in _of(test, self.emitters)):
                caution += f" The test “{name}” cannot tell, since it has the same recordings."
        self.cautions.append(caution)


def _some(names: list[str], share: float, seed: int) -> set[str]:
    count = splits.part_of(len(names), share) if share else 0
    return {names[index] for index in np.random.default_rng(seed).permutation(len(names))[:count]}


def _of(bursts: BurstSet, names: Iterable[str]) -> BurstSet:
    wanted = set(names)
    return bursts.select([emitter in wanted for emitter in bursts.emitters])


def _identity(sets: Iterable[BurstSet]) -> str:
    digest = hashlib.sha256()
    for bursts in sets:
        digest.update(repr((bursts.framing, len(bursts))).encode())
        for burst in bursts:
            digest.update(repr((burst.digest, burst.emitter, burst.power_db)).encode())
    return digest.hexdigest()
