"""What a stale sample profile keeps of a fresh one's gain: as it is, with Clang's salvage, carried
by the diff, and with both. The profiles have exact counts, so chance plays no part."""
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

from programs import Word, exact_counts, run
from study import LINES, kept
from trial import Version, digest

SALVAGE = ("-salvage-stale-profile", "-salvage-unused-profile")
LEAST_GAIN = 0.01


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


def carried_profile(old: Version, new: Version) -> Path:
    profile, carried = profile_of(old), new.folder / f"from-{old.release.name}.prof"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a").symlink_to(old.source)
        Path(folder, "b").symlink_to(new.source)
        diff = Path(folder, "diff")
        diff.write_bytes(subprocess.run(["diff", "-ruw", "a/", "b/"], cwd=folder,
                                        capture_output=True).stdout)
        run(old.pgokit, "carry", profile, "--binary", old.folder / "lines", "--diff", diff, "-o",
            carried)
    run(old.pgokit, "merge", "--text", carried, "-o", carried)  # so that equal ones share a build
    return carried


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
    titles = "stale", "salvaged", "carried", "both"
    print(f"{'':42}{'fresh saves':>12}" + "".join(f"{title:>10}" for title in titles))
    rows = []
    for old, new in pairs:
        fresh = saving(new, profile_of(new), False)
        if fresh < LEAST_GAIN:
            print(f"{new.title:42}{fresh:12.1%}  too little to compare")
            continue
        rows.append([saving(new, profile, salvages) / fresh
                     for profile in (profile_of(old), carried_profile(old, new))
                     for salvages in (False, True)])
        print(f"{new.title:42}{fresh:12.1%}" + "".join(f"{share:10.0%}" for share in rows[-1]),
              flush=True)
    print(f"{'mean':54}" + "".join(f"{mean(column):10.0%}" for column in zip(*rows)))
