"""Write blocks.txt, the innermost ICD blocks, from the published tables.

Usage: python generate.py FOLDER > blocks.txt
"""

import csv
import gzip
import sys
from pathlib import Path

Span = tuple[str, str]

CREDIT = """\
# The innermost blocks of each classification. Made by generate.py.
# icd9: ICD-9-CM (NCHS and CMS), as tabulated in jackwasey/icd.
# icd10cm: ICD-10-CM 2019 (NCHS), as tabulated in jackwasey/icd, with later blocks.
# icd10who: ICD-10 2019 (WHO), as tabulated in StefanoTrv/simple_icd_10.
# icd10gm: ICD-10-GM 2023 (BfArM), as tabulated in edonnachie/ICD10gm."""


def spans(path: Path) -> list[Span]:
    with path.open(encoding="utf-8", newline="") as file:
        return [(row["start"], row["end"]) for row in csv.DictReader(file)]


def innermost(blocks: list[Span]) -> list[Span]:
    """Drop each block that holds another. Lettered categories do not sort as text."""
    plain = [b for b in blocks if b[0][-1].isdigit()]
    return [a for a in blocks if not any(a != b and a[0] <= b[0] and b[1] <= a[1] for b in plain)]


def main(folder: Path) -> None:
    path = folder / "icd10gm_blocks_2004-2023.csv.gz"
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        german = [
            (row["icd_block_first"], row["icd_block_last"])
            for row in csv.DictReader(file)
            if row["year"] == "2023"
        ]
    # Since 2019, I1A has joined the hypertensive diseases, and COVID-19 has come.
    american = [
        ("I10", "I1A") if block == ("I10", "I16") else block
        for block in spans(folder / "icd10cm2019_blocks.csv")
    ] + [("U00", "U49")]
    print(CREDIT)
    for system, blocks in {
        "icd9": spans(folder / "icd9cm_sections.csv"),
        "icd10cm": american,
        "icd10who": spans(folder / "icd10who2019_blocks.csv"),
        "icd10gm": german,
    }.items():
        print(system, *(f"{first}-{last}" for first, last in innermost(blocks)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
