"""Compares holdfast's versions and ranges with npm's semver and Python's packaging, on seeded input.

Usage: compare.py <the program built from answers.cpp> <node> [seed]

Each question is in npm's notation, in PEP 440's, or in both. One in both counts where the two oracles agree.
"""

from __future__ import annotations

import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

rng = random.Random(int(sys.argv[3]) if len(sys.argv) > 3 else 1)


class Question(NamedTuple):
    notation: str
    kind: str
    subject: str
    versions: list[str]


def numbers(*counts: int) -> str:
    return ".".join(rng.choice("0011229") for _ in range(rng.choice(counts)))


def sometimes(*choices: str, chance: float = 0.3) -> str:
    return rng.choice(choices) if rng.random() < chance else ""


def npm_version() -> str:
    suffixes = ["-1", "-alpha", "-alpha.1", "-alpha.beta", "-beta.2", "-beta.11", "-rc.1", "-rc.x", "-acme-1"]
    suffix = sometimes(*suffixes, chance=0.5)
    return sometimes("v", chance=0.1) + numbers(3) + suffix + sometimes("+linux", "+5", chance=0.1)


def pep_version(build: bool = True) -> str:
    pre = sometimes("a1", "b2", "rc1", "RC2", ".c1", "_beta.2", "rc1-1", "a1-2")
    post = "" if "-" in pre else sometimes(".post1", "post2", ".rev1", chance=0.2)
    local = sometimes("+abc", "+abc.5", "+5", chance=0.15) if build else ""
    dev = sometimes(".dev0", "dev2", chance=0.15)
    return sometimes("1!", "v", chance=0.05) + numbers(1, 2, 2, 3, 4) + pre + post + dev + local


def common_version() -> str:
    return numbers(3) + sometimes("-alpha.1", "-beta.2", "-beta.11", "-rc.1", "-rc.2", chance=0.5)


def npm_range() -> str:
    def wildcard() -> str:
        return numbers(1, 2) + rng.choice([".x", ".*", ".X"])

    def any_operand() -> str:
        return rng.choice([npm_version(), npm_version(), numbers(1, 2), wildcard()])

    def comparator() -> str:
        return rng.choice([
            wildcard(),
            rng.choice(["^", "~", ">=", "<"]) + sometimes(" ") + any_operand(),
            rng.choice(["=", ">", "<="]) + rng.choice([npm_version(), wildcard()]),
        ])

    def alternative() -> str:
        if rng.random() < 0.15:
            return f"{any_operand()} - {any_operand()}"
        return " ".join(comparator() for _ in range(rng.choice([1, 1, 2]))) + sometimes(" *", chance=0.05)

    return rng.choice([" || ", "||"]).join(alternative() for _ in range(rng.choice([1, 1, 2, 3])))


def pep_range() -> str:
    def comparator() -> str:
        return rng.choice([
            rng.choice([">=", ">", "<=", "<"]) + sometimes(" ") + pep_version(build=False),
            rng.choice(["==", "!=", "!="]) + rng.choice([pep_version(), numbers(1, 2) + ".*"]),
            "~=" + numbers(2, 3) + sometimes("rc1", ".post1"),
        ])

    return rng.choice([",", ", "]).join(comparator() for _ in range(rng.choice([1, 1, 2, 3])))


def common_range() -> str:
    operands = [rng.choice([common_version(), numbers(1, 2)]) for _ in range(rng.choice([1, 2]))]
    return " ".join(rng.choice([">=", ">", "<=", "<"]) + operand for operand in operands)


def question(notation: str, kind: str, subject: str, version: Callable[[], str]) -> Question:
    """Most versions take the numbers of one in the subject, since mistakes are made at the bounds."""
    named = re.findall(r"(?<![\w.+-])v?(\d(?:\.\d)*)", subject)
    versions = set()
    for _ in range(12):
        near = rng.choice(named)
        near = near if notation == "pep" else ".".join((near.split(".") + ["0", "0"])[:3])
        versions.add(re.sub(r"\d(\.\d)*(?!!)", near, version(), count=1) if rng.random() < 0.7 else version())
    return Question(notation, kind, subject, sorted(versions))


def ask(command: list[str], questions: list[Question]) -> list[str]:
    text = "".join(f"{each.kind}\t{each.subject}\t{' '.join(each.versions)}\n" for each in questions)
    answers = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    assert len(answers) == len(questions)
    return answers


def release_of(version: Version) -> Version:
    return Version(version.base_version)


def pep_answer(asked: Question, text: str) -> str | None:
    version = Version(text)
    if asked.kind == "order":
        left, right = Version(Version(asked.subject).public), Version(version.public)
        return "<" if left < right else "=" if left == right else ">"
    specifiers = SpecifierSet(asked.subject.replace(" ", ",") if asked.notation == "both" else asked.subject)
    if version.epoch and re.search(r"\*|~=", asked.subject):
        return None  # packaging 23 drops the epoch when it matches a prefix.
    bounds = [(each.operator, Version(each.version)) for each in specifiers if "*" not in each.version]
    at_version = [(sign, bound) for sign, bound in bounds if release_of(bound) == release_of(version)]
    for sign, bound in at_version:
        # Where the PEP speaks of the pre-releases, post-releases and builds of a bound, packaging takes those of its
        # release numbers. So it has 1.0.post1 outside >1.0rc1.
        if bound != release_of(bound) and sign == ">" and (version.is_postrelease or version.local):
            return None
        if bound != release_of(bound) and sign == "<" and version.is_prerelease and not bound.is_prerelease:
            return None
    # PEP 440 leaves it to the tool when to offer pre-releases, and holdfast does as npm does.
    is_named = any(sign != "!=" and bound.is_prerelease for sign, bound in at_version)
    upper = [bound for sign, bound in at_version if sign == "<" and not bound.is_prerelease]
    if is_named and any(len(bound.release) > 2 for bound in upper):
        return None  # npm has 2.0.0-rc.1 in ">=2.0.0-rc.1 <2.0.0", and PEP 440 does not.
    return str(int(specifiers.contains(version, prereleases=is_named or asked.kind == "pre")))


def npm_answer(asked: Question, text: str, answer: str) -> str | None:
    def is_bound(operand: str) -> bool:
        return (operand.split(".") + ["0", "0"])[:3] == re.findall(r"\d+", text)[:3]

    # With includePrerelease npm moves some bounds past their own pre-releases and not others, and which has changed
    # between its releases.
    plain = re.findall(r"(?<![\w.+-])v?(\d(?:\.\d)*)(?![\d-]|\.\d)", asked.subject)
    if asked.kind == "pre" and asked.notation == "npm" and "-" in text and any(map(is_bound, plain)):
        return None
    # npm rewrites >=0.0.0 as *, and drops the other alternatives of a range that has *.
    if asked.kind != "order" and "-" in text and any(set(operand) <= set("0.") for operand in plain):
        return None
    return answer


def main() -> int:
    notations = {
        "npm": (npm_version, npm_range),
        "pep": (pep_version, pep_range),
        "both": (common_version, common_range),
    }
    questions = [
        question(notation, kind, version() if kind == "order" else a_range(), version)
        for notation, (version, a_range) in notations.items()
        for kind in ["order", "range", "range", "pre"]
        for _ in range(200)
    ]
    for_npm = [each for each in questions if each.notation != "pep"]
    npm = iter(ask([sys.argv[2], str(Path(__file__).with_name("answers.js"))], for_npm))
    counts: Counter[str] = Counter()
    faults = []
    for asked, line in zip(questions, ask([sys.argv[1]], questions)):
        if not re.fullmatch(r"[<=>]+|[01]+ -?\d+", line):
            faults.append(line)
            continue
        ours, _, found = line.partition(" ")
        from_npm = next(npm) if asked.notation != "pep" else ""
        for index, version in enumerate(asked.versions):
            expected = {npm_answer(asked, version, from_npm[index])} if from_npm else set()
            expected |= {pep_answer(asked, version)} if asked.notation != "npm" else set()
            is_settled = len(expected) == 1 and None not in expected
            counts[f"{asked.notation} {ours[index] if is_settled else 'unsettled'}"] += 1
            if is_settled and expected != {ours[index]}:
                faults.append(f"{asked.kind} {asked.subject!r} and {version}: {ours[index]}, not {expected}")
        if found and (ours[int(found)] != "1" if found != "-1" else "1" in ours):
            faults.append(f"{asked}: the lookup found {found}, and the matches are {ours}")
        elif found and asked.notation != "npm":
            matching = [Version(version) for version, mark in zip(asked.versions, ours) if mark == "1"]
            if matching and max(matching) != Version(asked.versions[int(found)]):
                faults.append(f"{asked}: the lookup found {found}, which is not the newest of {ours}")
    outcomes = [f"{notation} {mark}" for notation in notations for mark in "<=>01"]
    faults += [f"too few cases of {outcome}" for outcome in outcomes if counts[outcome] < 50]
    print(dict(sorted(counts.items())), *faults[:30], f"{len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
