"""Has DuckDB count codes in windows, and write the table that `accrual features` does.

Usage: counts.py FORMAT RECORDS_DIR CONDITIONS_JSON AS_OF OUTPUT, where FORMAT is csv
or fhir and the JSON maps each feature to its ICD-10 and ICD-9 prefixes. Prints the
query's CPU seconds, which leave out the start of Python.
"""

import json
import sys
import time

import duckdb

WINDOWS = {"1y": "1 year", "2y": "2 years", "all": "1000 years"}

SOURCES = {
    "csv": (
        "select id from read_csv('{dir}/patients.csv', all_varchar = true)",
        """select patient_id, system = 'icd9' as old, code, date::timestamp::date as day
           from read_csv('{dir}/events.csv', all_varchar = true)
           where system in ('icd9', 'icd10cm')""",
    ),
    "fhir": (
        "select id from read_ndjson('{dir}/Patient*.ndjson', columns = {{id: 'varchar'}})",
        """select subject.reference[9:] as patient_id, code.coding[1].system like '%icd-9%' as old,
                  code.coding[1].code as code, recordedDate[:10]::date as day
           from read_ndjson('{dir}/Condition*.ndjson', columns = {{
               subject: 'struct(reference varchar)', recordedDate: 'varchar',
               code: 'struct(coding struct(system varchar, code varchar)[])',
               verificationStatus: 'struct(coding struct(code varchar)[])'}})
           where verificationStatus.coding[1].code is distinct from 'entered-in-error'""",
    ),
}


def main(kind: str, folder: str, conditions: str, as_of: str, output: str) -> None:
    patients, events = (text.format(dir=folder) for text in SOURCES[kind])
    features: dict[str, dict[str, str]] = json.loads(conditions)
    # The prefixes are categories, so a join finds each event's feature.
    categories = ", ".join(
        f"({system == 'icd9'}, '{prefix}', {number})"
        for number, codes in enumerate(features.values())
        for system, prefix in codes.items()
    )
    names = [f"{name}_{window}" for name in features for window in WINDOWS]
    counts = ", ".join(
        f"count(*) filter (feature = {number} and day >= date '{as_of}' - interval '{length}')"
        f" as {name}_{window}"
        for number, name in enumerate(features)
        for window, length in WINDOWS.items()
    )
    query = f"""
        copy (
            select id, {", ".join(f"coalesce({name}, 0) as {name}" for name in names)}
            from ({patients}) left join (
                select patient_id, {counts}
                from ({events}) e join (values {categories}) c(old, category, feature)
                    on e.old = c.old and e.code[:3] = c.category
                where day <= date '{as_of}' group by patient_id
            ) on id = patient_id
        ) to '{output}'"""
    connection = duckdb.connect(config={"threads": 1})
    start = time.process_time()
    connection.execute(query)
    print(time.process_time() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
