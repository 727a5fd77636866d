from accrual.v1 import card_pb2 as _card_pb2
from accrual.v1 import chart_pb2 as _chart_pb2
from accrual.v1 import evaluation_pb2 as _evaluation_pb2
from accrual.v1 import patient_pb2 as _patient_pb2
from accrual.v1 import scoring_pb2 as _scoring_pb2
from accrual.v1 import training_pb2 as _training_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class StudyRole(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STUDY_ROLE_UNSPECIFIED: _ClassVar[StudyRole]
    STUDY_ROLE_REVIEWER: _ClassVar[StudyRole]
    STUDY_ROLE_COORDINATOR: _ClassVar[StudyRole]

class ExportFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EXPORT_FORMAT_UNSPECIFIED: _ClassVar[ExportFormat]
    EXPORT_FORMAT_CSV: _ClassVar[ExportFormat]
    EXPORT_FORMAT_REDCAP_DICTIONARY: _ClassVar[ExportFormat]
    EXPORT_FORMAT_FHIR: _ClassVar[ExportFormat]
STUDY_ROLE_UNSPECIFIED: StudyRole
STUDY_ROLE_REVIEWER: StudyRole
STUDY_ROLE_COORDINATOR: StudyRole
EXPORT_FORMAT_UNSPECIFIED: ExportFormat
EXPORT_FORMAT_CSV: ExportFormat
EXPORT_FORMAT_REDCAP_DICTIONARY: ExportFormat
EXPORT_FORMAT_FHIR: ExportFormat

class Study(_message.Message):
    __slots__ = ("name", "id", "settings", "created", "recipe", "model", "role", "members", "patients", "excluded", "reviewed", "eligible", "live_version", "refitting", "screening", "problem", "reads", "retrying")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    RECIPE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    PATIENTS_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_FIELD_NUMBER: _ClassVar[int]
    REVIEWED_FIELD_NUMBER: _ClassVar[int]
    ELIGIBLE_FIELD_NUMBER: _ClassVar[int]
    LIVE_VERSION_FIELD_NUMBER: _ClassVar[int]
    REFITTING_FIELD_NUMBER: _ClassVar[int]
    SCREENING_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    READS_FIELD_NUMBER: _ClassVar[int]
    RETRYING_FIELD_NUMBER: _ClassVar[int]
    name: str
    id: str
    settings: StudySettings
    created: str
    recipe: str
    model: str
    role: StudyRole
    members: _containers.RepeatedCompositeFieldContainer[Member]
    patients: int
    excluded: int
    reviewed: int
    eligible: int
    live_version: int
    refitting: bool
    screening: Screening
    problem: str
    reads: StudyReads
    retrying: bool
    def __init__(self, name: _Optional[str] = ..., id: _Optional[str] = ..., settings: _Optional[_Union[StudySettings, _Mapping]] = ..., created: _Optional[str] = ..., recipe: _Optional[str] = ..., model: _Optional[str] = ..., role: _Optional[_Union[StudyRole, str]] = ..., members: _Optional[_Iterable[_Union[Member, _Mapping]]] = ..., patients: _Optional[int] = ..., excluded: _Optional[int] = ..., reviewed: _Optional[int] = ..., eligible: _Optional[int] = ..., live_version: _Optional[int] = ..., refitting: _Optional[bool] = ..., screening: _Optional[_Union[Screening, _Mapping]] = ..., problem: _Optional[str] = ..., reads: _Optional[_Union[StudyReads, _Mapping]] = ..., retrying: _Optional[bool] = ...) -> None: ...

class StudySettings(_message.Message):
    __slots__ = ("description", "sensitivity", "recall", "random_share", "minutes_per_chart")
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    SENSITIVITY_FIELD_NUMBER: _ClassVar[int]
    RECALL_FIELD_NUMBER: _ClassVar[int]
    RANDOM_SHARE_FIELD_NUMBER: _ClassVar[int]
    MINUTES_PER_CHART_FIELD_NUMBER: _ClassVar[int]
    description: str
    sensitivity: float
    recall: float
    random_share: float
    minutes_per_chart: float
    def __init__(self, description: _Optional[str] = ..., sensitivity: _Optional[float] = ..., recall: _Optional[float] = ..., random_share: _Optional[float] = ..., minutes_per_chart: _Optional[float] = ...) -> None: ...

class StudyReads(_message.Message):
    __slots__ = ("systems", "fields", "number_fields", "rows", "columns")
    SYSTEMS_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELDS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    systems: _containers.RepeatedScalarFieldContainer[str]
    fields: _containers.RepeatedScalarFieldContainer[str]
    number_fields: _containers.RepeatedScalarFieldContainer[str]
    rows: bool
    columns: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, systems: _Optional[_Iterable[str]] = ..., fields: _Optional[_Iterable[str]] = ..., number_fields: _Optional[_Iterable[str]] = ..., rows: _Optional[bool] = ..., columns: _Optional[_Iterable[str]] = ...) -> None: ...

class Screening(_message.Message):
    __slots__ = ("parts", "parts_done")
    PARTS_FIELD_NUMBER: _ClassVar[int]
    PARTS_DONE_FIELD_NUMBER: _ClassVar[int]
    parts: int
    parts_done: int
    def __init__(self, parts: _Optional[int] = ..., parts_done: _Optional[int] = ...) -> None: ...

class Member(_message.Message):
    __slots__ = ("principal", "role")
    PRINCIPAL_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    principal: str
    role: StudyRole
    def __init__(self, principal: _Optional[str] = ..., role: _Optional[_Union[StudyRole, str]] = ...) -> None: ...

class CreateStudyRequest(_message.Message):
    __slots__ = ("name", "settings", "recipe", "model", "model_file", "seed")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    RECIPE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MODEL_FILE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    name: str
    settings: StudySettings
    recipe: _training_pb2.RecipeSource
    model: str
    model_file: bytes
    seed: int
    def __init__(self, name: _Optional[str] = ..., settings: _Optional[_Union[StudySettings, _Mapping]] = ..., recipe: _Optional[_Union[_training_pb2.RecipeSource, _Mapping]] = ..., model: _Optional[str] = ..., model_file: _Optional[bytes] = ..., seed: _Optional[int] = ...) -> None: ...

class CreateStudyResponse(_message.Message):
    __slots__ = ("study",)
    STUDY_FIELD_NUMBER: _ClassVar[int]
    study: Study
    def __init__(self, study: _Optional[_Union[Study, _Mapping]] = ...) -> None: ...

class ListStudiesRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListStudiesResponse(_message.Message):
    __slots__ = ("studies",)
    STUDIES_FIELD_NUMBER: _ClassVar[int]
    studies: _containers.RepeatedCompositeFieldContainer[Study]
    def __init__(self, studies: _Optional[_Iterable[_Union[Study, _Mapping]]] = ...) -> None: ...

class GetStudyRequest(_message.Message):
    __slots__ = ("study", "header")
    STUDY_FIELD_NUMBER: _ClassVar[int]
    HEADER_FIELD_NUMBER: _ClassVar[int]
    study: str
    header: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, study: _Optional[str] = ..., header: _Optional[_Iterable[str]] = ...) -> None: ...

class GetStudyResponse(_message.Message):
    __slots__ = ("study",)
    STUDY_FIELD_NUMBER: _ClassVar[int]
    study: Study
    def __init__(self, study: _Optional[_Union[Study, _Mapping]] = ...) -> None: ...

class SetMemberRequest(_message.Message):
    __slots__ = ("study", "member")
    STUDY_FIELD_NUMBER: _ClassVar[int]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    study: str
    member: Member
    def __init__(self, study: _Optional[str] = ..., member: _Optional[_Union[Member, _Mapping]] = ...) -> None: ...

class SetMemberResponse(_message.Message):
    __slots__ = ("study",)
    STUDY_FIELD_NUMBER: _ClassVar[int]
    study: Study
    def __init__(self, study: _Optional[_Union[Study, _Mapping]] = ...) -> None: ...

class LoadPatientsRequest(_message.Message):
    __slots__ = ("study", "patients", "fhir_bundles", "table", "as_of", "complete_systems", "more")
    STUDY_FIELD_NUMBER: _ClassVar[int]
    PATIENTS_FIELD_NUMBER: _ClassVar[int]
    FHIR_BUNDLES_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_SYSTEMS_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    study: str
    patients: _containers.RepeatedCompositeFieldContainer[_patient_pb2.Patient]
    fhir_bundles: _containers.RepeatedScalarFieldContainer[str]
    table: _scoring_pb2.Table
    as_of: str
    complete_systems: _containers.RepeatedScalarFieldContainer[str]
    more: bool
    def __init__(self, study: _Optional[str] = ..., patients: _Optional[_Iterable[_Union[_patient_pb2.Patient, _Mapping]]] = ..., fhir_bundles: _Optional[_Iterable[str]] = ..., table: _Optional[_Union[_scoring_pb2.Table, _Mapping]] = ..., as_of: _Optional[str] = ..., complete_systems: _Optional[_Iterable[str]] = ..., more: _Optional[bool] = ...) -> None: ...

class LoadPatientsResponse(_message.Message):
    __slots__ = ("added", "refreshed", "excluded", "erased", "warnings")
    ADDED_FIELD_NUMBER: _ClassVar[int]
    REFRESHED_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_FIELD_NUMBER: _ClassVar[int]
    ERASED_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    added: int
    refreshed: int
    excluded: int
    erased: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, added: _Optional[int] = ..., refreshed: _Optional[int] = ..., excluded: _Optional[int] = ..., erased: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class NextChartsRequest(_message.Message):
    __slots__ = ("study", "count", "patient_id")
    STUDY_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    PATIENT_ID_FIELD_NUMBER: _ClassVar[int]
    study: str
    count: int
    patient_id: str
    def __init__(self, study: _Optional[str] = ..., count: _Optional[int] = ..., patient_id: _Optional[str] = ...) -> None: ...

class NextChartsResponse(_message.Message):
    __slots__ = ("charts",)
    CHARTS_FIELD_NUMBER: _ClassVar[int]
    charts: _containers.RepeatedCompositeFieldContainer[_chart_pb2.Chart]
    def __init__(self, charts: _Optional[_Iterable[_Union[_chart_pb2.Chart, _Mapping]]] = ...) -> None: ...

class ReleaseChartsRequest(_message.Message):
    __slots__ = ("study", "reviewer", "patient_ids")
    STUDY_FIELD_NUMBER: _ClassVar[int]
    REVIEWER_FIELD_NUMBER: _ClassVar[int]
    PATIENT_IDS_FIELD_NUMBER: _ClassVar[int]
    study: str
    reviewer: str
    patient_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, study: _Optional[str] = ..., reviewer: _Optional[str] = ..., patient_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class ReleaseChartsResponse(_message.Message):
    __slots__ = ("released",)
    RELEASED_FIELD_NUMBER: _ClassVar[int]
    released: int
    def __init__(self, released: _Optional[int] = ...) -> None: ...

class ListChartsRequest(_message.Message):
    __slots__ = ("study", "set", "page_size", "page_token")
    STUDY_FIELD_NUMBER: _ClassVar[int]
    SET_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    study: str
    set: _chart_pb2.ChartSet
    page_size: int
    page_token: str
    def __init__(self, study: _Optional[str] = ..., set: _Optional[_Union[_chart_pb2.ChartSet, str]] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListChartsResponse(_message.Message):
    __slots__ = ("charts", "next_page_token")
    CHARTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    charts: _containers.RepeatedCompositeFieldContainer[_chart_pb2.Chart]
    next_page_token: str
    def __init__(self, charts: _Optional[_Iterable[_Union[_chart_pb2.Chart, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class GetChartRequest(_message.Message):
    __slots__ = ("study", "patient_id")
    STUDY_FIELD_NUMBER: _ClassVar[int]
    PATIENT_ID_FIELD_NUMBER: _ClassVar[int]
    study: str
    patient_id: str
    def __init__(self, study: _Optional[str] = ..., patient_id: _Optional[str] = ...) -> None: ...

class GetChartResponse(_message.Message):
    __slots__ = ("chart", "detail")
    CHART_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    chart: _chart_pb2.Chart
    detail: _chart_pb2.ChartDetail
    def __init__(self, chart: _Optional[_Union[_chart_pb2.Chart, _Mapping]] = ..., detail: _Optional[_Union[_chart_pb2.ChartDetail, _Mapping]] = ...) -> None: ...

class RecordLabelsRequest(_message.Message):
    __slots__ = ("study", "labels", "skip_excluded")
    STUDY_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    SKIP_EXCLUDED_FIELD_NUMBER: _ClassVar[int]
    study: str
    labels: _containers.RepeatedCompositeFieldContainer[_chart_pb2.NewLabel]
    skip_excluded: bool
    def __init__(self, study: _Optional[str] = ..., labels: _Optional[_Iterable[_Union[_chart_pb2.NewLabel, _Mapping]]] = ..., skip_excluded: _Optional[bool] = ...) -> None: ...

class RecordLabelsResponse(_message.Message):
    __slots__ = ("charts",)
    CHARTS_FIELD_NUMBER: _ClassVar[int]
    charts: _containers.RepeatedCompositeFieldContainer[_chart_pb2.Chart]
    def __init__(self, charts: _Optional[_Iterable[_Union[_chart_pb2.Chart, _Mapping]]] = ...) -> None: ...

class GetProgressRequest(_message.Message):
    __slots__ = ("study",)
    STUDY_FIELD_NUMBER: _ClassVar[int]
    study: str
    def __init__(self, study: _Optional[str] = ...) -> None: ...

class GetProgressResponse(_message.Message):
    __slots__ = ("study", "progress")
    STUDY_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    study: Study
    progress: ReviewProgress
    def __init__(self, study: _Optional[_Union[Study, _Mapping]] = ..., progress: _Optional[_Union[ReviewProgress, _Mapping]] = ...) -> None: ...

class ReviewProgress(_message.Message):
    __slots__ = ("reviewed", "eligible", "ineligible", "unsure", "sample", "sample_eligible", "remaining", "stopping", "cutoff", "vouches", "charts_at_random", "hours_saved", "curve", "reviewers", "random_share")
    REVIEWED_FIELD_NUMBER: _ClassVar[int]
    ELIGIBLE_FIELD_NUMBER: _ClassVar[int]
    INELIGIBLE_FIELD_NUMBER: _ClassVar[int]
    UNSURE_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_ELIGIBLE_FIELD_NUMBER: _ClassVar[int]
    REMAINING_FIELD_NUMBER: _ClassVar[int]
    STOPPING_FIELD_NUMBER: _ClassVar[int]
    CUTOFF_FIELD_NUMBER: _ClassVar[int]
    VOUCHES_FIELD_NUMBER: _ClassVar[int]
    CHARTS_AT_RANDOM_FIELD_NUMBER: _ClassVar[int]
    HOURS_SAVED_FIELD_NUMBER: _ClassVar[int]
    CURVE_FIELD_NUMBER: _ClassVar[int]
    REVIEWERS_FIELD_NUMBER: _ClassVar[int]
    RANDOM_SHARE_FIELD_NUMBER: _ClassVar[int]
    reviewed: int
    eligible: int
    ineligible: int
    unsure: int
    sample: int
    sample_eligible: int
    remaining: Remaining
    stopping: Stopping
    cutoff: _evaluation_pb2.Cutoff
    vouches: str
    charts_at_random: float
    hours_saved: float
    curve: _containers.RepeatedCompositeFieldContainer[FoundPoint]
    reviewers: _containers.RepeatedCompositeFieldContainer[ReviewerLoad]
    random_share: float
    def __init__(self, reviewed: _Optional[int] = ..., eligible: _Optional[int] = ..., ineligible: _Optional[int] = ..., unsure: _Optional[int] = ..., sample: _Optional[int] = ..., sample_eligible: _Optional[int] = ..., remaining: _Optional[_Union[Remaining, _Mapping]] = ..., stopping: _Optional[_Union[Stopping, _Mapping]] = ..., cutoff: _Optional[_Union[_evaluation_pb2.Cutoff, _Mapping]] = ..., vouches: _Optional[str] = ..., charts_at_random: _Optional[float] = ..., hours_saved: _Optional[float] = ..., curve: _Optional[_Iterable[_Union[FoundPoint, _Mapping]]] = ..., reviewers: _Optional[_Iterable[_Union[ReviewerLoad, _Mapping]]] = ..., random_share: _Optional[float] = ...) -> None: ...

class Remaining(_message.Message):
    __slots__ = ("estimate", "low", "high")
    ESTIMATE_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    estimate: int
    low: int
    high: int
    def __init__(self, estimate: _Optional[int] = ..., low: _Optional[int] = ..., high: _Optional[int] = ...) -> None: ...

class Stopping(_message.Message):
    __slots__ = ("safe", "recall_at_least", "charts_to_checkpoint", "summary")
    SAFE_FIELD_NUMBER: _ClassVar[int]
    RECALL_AT_LEAST_FIELD_NUMBER: _ClassVar[int]
    CHARTS_TO_CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    safe: bool
    recall_at_least: float
    charts_to_checkpoint: int
    summary: str
    def __init__(self, safe: _Optional[bool] = ..., recall_at_least: _Optional[float] = ..., charts_to_checkpoint: _Optional[int] = ..., summary: _Optional[str] = ...) -> None: ...

class FoundPoint(_message.Message):
    __slots__ = ("reviewed", "found")
    REVIEWED_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    reviewed: int
    found: int
    def __init__(self, reviewed: _Optional[int] = ..., found: _Optional[int] = ...) -> None: ...

class ReviewerLoad(_message.Message):
    __slots__ = ("principal", "labelled", "held")
    PRINCIPAL_FIELD_NUMBER: _ClassVar[int]
    LABELLED_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    principal: str
    labelled: int
    held: int
    def __init__(self, principal: _Optional[str] = ..., labelled: _Optional[int] = ..., held: _Optional[int] = ...) -> None: ...

class RefitRequest(_message.Message):
    __slots__ = ("study",)
    STUDY_FIELD_NUMBER: _ClassVar[int]
    study: str
    def __init__(self, study: _Optional[str] = ...) -> None: ...

class RefitResponse(_message.Message):
    __slots__ = ("study",)
    STUDY_FIELD_NUMBER: _ClassVar[int]
    study: Study
    def __init__(self, study: _Optional[_Union[Study, _Mapping]] = ...) -> None: ...

class ListStudyVersionsRequest(_message.Message):
    __slots__ = ("study",)
    STUDY_FIELD_NUMBER: _ClassVar[int]
    study: str
    def __init__(self, study: _Optional[str] = ...) -> None: ...

class ListStudyVersionsResponse(_message.Message):
    __slots__ = ("versions", "card")
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    CARD_FIELD_NUMBER: _ClassVar[int]
    versions: _containers.RepeatedCompositeFieldContainer[StudyVersion]
    card: _card_pb2.ModelCard
    def __init__(self, versions: _Optional[_Iterable[_Union[StudyVersion, _Mapping]]] = ..., card: _Optional[_Union[_card_pb2.ModelCard, _Mapping]] = ...) -> None: ...

class StudyVersion(_message.Message):
    __slots__ = ("number", "created", "digest", "labels", "positives", "promoted", "verdict", "live", "auc", "live_auc", "sample_auc", "live_sample_auc")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    POSITIVES_FIELD_NUMBER: _ClassVar[int]
    PROMOTED_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    LIVE_FIELD_NUMBER: _ClassVar[int]
    AUC_FIELD_NUMBER: _ClassVar[int]
    LIVE_AUC_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_AUC_FIELD_NUMBER: _ClassVar[int]
    LIVE_SAMPLE_AUC_FIELD_NUMBER: _ClassVar[int]
    number: int
    created: str
    digest: str
    labels: int
    positives: int
    promoted: bool
    verdict: str
    live: bool
    auc: float
    live_auc: float
    sample_auc: float
    live_sample_auc: float
    def __init__(self, number: _Optional[int] = ..., created: _Optional[str] = ..., digest: _Optional[str] = ..., labels: _Optional[int] = ..., positives: _Optional[int] = ..., promoted: _Optional[bool] = ..., verdict: _Optional[str] = ..., live: _Optional[bool] = ..., auc: _Optional[float] = ..., live_auc: _Optional[float] = ..., sample_auc: _Optional[float] = ..., live_sample_auc: _Optional[float] = ...) -> None: ...

class DownloadScreenerRequest(_message.Message):
    __slots__ = ("study",)
    STUDY_FIELD_NUMBER: _ClassVar[int]
    study: str
    def __init__(self, study: _Optional[str] = ...) -> None: ...

class DownloadScreenerResponse(_message.Message):
    __slots__ = ("chunk",)
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    chunk: bytes
    def __init__(self, chunk: _Optional[bytes] = ...) -> None: ...

class ExportChartsRequest(_message.Message):
    __slots__ = ("study", "format", "set", "identifier_system", "page_token")
    STUDY_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    SET_FIELD_NUMBER: _ClassVar[int]
    IDENTIFIER_SYSTEM_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    study: str
    format: ExportFormat
    set: _chart_pb2.ChartSet
    identifier_system: str
    page_token: str
    def __init__(self, study: _Optional[str] = ..., format: _Optional[_Union[ExportFormat, str]] = ..., set: _Optional[_Union[_chart_pb2.ChartSet, str]] = ..., identifier_system: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class ExportChartsResponse(_message.Message):
    __slots__ = ("piece", "next_page_token")
    PIECE_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    piece: bytes
    next_page_token: str
    def __init__(self, piece: _Optional[bytes] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ErasePatientsRequest(_message.Message):
    __slots__ = ("study", "patient_ids", "every_study")
    STUDY_FIELD_NUMBER: _ClassVar[int]
    PATIENT_IDS_FIELD_NUMBER: _ClassVar[int]
    EVERY_STUDY_FIELD_NUMBER: _ClassVar[int]
    study: str
    patient_ids: _containers.RepeatedScalarFieldContainer[str]
    every_study: bool
    def __init__(self, study: _Optional[str] = ..., patient_ids: _Optional[_Iterable[str]] = ..., every_study: _Optional[bool] = ...) -> None: ...

class ErasePatientsResponse(_message.Message):
    __slots__ = ("erased",)
    ERASED_FIELD_NUMBER: _ClassVar[int]
    erased: int
    def __init__(self, erased: _Optional[int] = ...) -> None: ...

class EraseStudyRequest(_message.Message):
    __slots__ = ("study",)
    STUDY_FIELD_NUMBER: _ClassVar[int]
    study: str
    def __init__(self, study: _Optional[str] = ...) -> None: ...

class EraseStudyResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
