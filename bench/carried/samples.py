"""What a stale sample profile keeps of a fresh one's gain: as it is, with Clang's salvage, shifted
by the diff, and with both. The profiles have exact counts, so chance plays no part."""
from pathlib import Path
from statistics import mean

from programs import Word, exact_counts, run
from shifted import function_starts, shift
from study import LINES, kept
from trial import Version, digest

SALVAGE = ("-salvage-stale-profile", "-salvage-unused-profile")


def line_flags(version: Version) -> list[Word]:
    if version.release.is_rust:
        return ["-Cdebuginfo=1", "-Zdebug-info-for-profiling"]
    return list(LINES)


def profile_of(version: Version) -> Path:
    def make(path: Path) -> None:
        binary, counts = version.build("lines", *line_flags(version)), path.with_suffix(".counts")
        counts.write_text(exact_counts([binary, version.training, version.pair.rounds]))
        run(version.pgokit, "gen", "--binary", binary, "--unsymbolized-profile", counts,
            "--use-offset=0", "--format=text", "-o", path)
    return kept(version.folder / "samples.prof", make)


def shifted_profile(old: Version, new: Version) -> Path:
    def make(path: Path) -> None:
        starts = (function_starts(version.folder / "lines", version.source)
                  for version in (old, new))
        path.write_text(shift(profile_of(old).read_text(), *starts))
    return kept(new.folder / f"shifted-{old.release.name}.prof", make)


def saving(version: Version, profile: Path, salvages: bool) -> float:
    flags = line_flags(version)
    if version.release.is_rust:
        flags += [f"-Zprofile-sample-use={profile}",
                  *(f"-Cllvm-args={option}" for option in SALVAGE * salvages)]
    else:
        flags += [f"-fprofile-sample-use={profile}",
                  *(word for option in SALVAGE * salvages for word in ("-mllvm", option))]
    return version.saving(version.build(f"sampled-{digest(profile)}{'-salvaged' * salvages}",
                                        *flags))


def measure_samples(pairs: list[tuple[Version, Version]]) -> None:
    titles = "stale", "salvaged", "shifted", "both"
    print(f"{'':42}{'fresh saves':>12}" + "".join(f"{title:>10}" for title in titles))
    rows = []
    for old, new in pairs:
        fresh = saving(new, profile_of(new), False)
        rows.append([saving(new, profile, salvages) / fresh
                     for profile in (profile_of(old), shifted_profile(old, new))
                     for salvages in (False, True)])
        print(f"{new.title:42}{fresh:12.1%}" + "".join(f"{share:10.0%}" for share in rows[-1]),
              flush=True)
    print(f"{'mean':54}" + "".join(f"{mean(column):10.0%}" for column in zip(*rows)))
