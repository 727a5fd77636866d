from accrual.v1 import patient_pb2 as _patient_pb2
from accrual.v1 import prediction_pb2 as _prediction_pb2
from accrual.v1 import scoring_pb2 as _scoring_pb2
from accrual.v1 import training_pb2 as _training_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VERDICT_UNSPECIFIED: _ClassVar[Verdict]
    VERDICT_ELIGIBLE: _ClassVar[Verdict]
    VERDICT_INELIGIBLE: _ClassVar[Verdict]
    VERDICT_UNSURE: _ClassVar[Verdict]

class ChartSet(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CHART_SET_UNSPECIFIED: _ClassVar[ChartSet]
    CHART_SET_WAITING: _ClassVar[ChartSet]
    CHART_SET_HELD: _ClassVar[ChartSet]
    CHART_SET_REVIEWED: _ClassVar[ChartSet]
    CHART_SET_ELIGIBLE: _ClassVar[ChartSet]
    CHART_SET_UNSURE: _ClassVar[ChartSet]
    CHART_SET_CANDIDATES: _ClassVar[ChartSet]
    CHART_SET_ALL: _ClassVar[ChartSet]
VERDICT_UNSPECIFIED: Verdict
VERDICT_ELIGIBLE: Verdict
VERDICT_INELIGIBLE: Verdict
VERDICT_UNSURE: Verdict
CHART_SET_UNSPECIFIED: ChartSet
CHART_SET_WAITING: ChartSet
CHART_SET_HELD: ChartSet
CHART_SET_REVIEWED: ChartSet
CHART_SET_ELIGIBLE: ChartSet
CHART_SET_UNSURE: ChartSet
CHART_SET_CANDIDATES: ChartSet
CHART_SET_ALL: ChartSet

class Chart(_message.Message):
    __slots__ = ("patient_id", "score", "decision", "version", "sampling", "in_sample", "reviewer", "label", "as_of")
    PATIENT_ID_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    DECISION_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    SAMPLING_FIELD_NUMBER: _ClassVar[int]
    IN_SAMPLE_FIELD_NUMBER: _ClassVar[int]
    REVIEWER_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    patient_id: str
    score: float
    decision: _prediction_pb2.Decision
    version: int
    sampling: _training_pb2.Sampling
    in_sample: bool
    reviewer: str
    label: ChartLabel
    as_of: str
    def __init__(self, patient_id: _Optional[str] = ..., score: _Optional[float] = ..., decision: _Optional[_Union[_prediction_pb2.Decision, str]] = ..., version: _Optional[int] = ..., sampling: _Optional[_Union[_training_pb2.Sampling, str]] = ..., in_sample: _Optional[bool] = ..., reviewer: _Optional[str] = ..., label: _Optional[_Union[ChartLabel, _Mapping]] = ..., as_of: _Optional[str] = ...) -> None: ...

class ChartLabel(_message.Message):
    __slots__ = ("revision", "verdict", "reason", "reviewer", "time", "as_of")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    REVIEWER_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    revision: int
    verdict: Verdict
    reason: str
    reviewer: str
    time: str
    as_of: str
    def __init__(self, revision: _Optional[int] = ..., verdict: _Optional[_Union[Verdict, str]] = ..., reason: _Optional[str] = ..., reviewer: _Optional[str] = ..., time: _Optional[str] = ..., as_of: _Optional[str] = ...) -> None: ...

class NewLabel(_message.Message):
    __slots__ = ("patient_id", "verdict", "reason", "replaces")
    PATIENT_ID_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    REPLACES_FIELD_NUMBER: _ClassVar[int]
    patient_id: str
    verdict: Verdict
    reason: str
    replaces: int
    def __init__(self, patient_id: _Optional[str] = ..., verdict: _Optional[_Union[Verdict, str]] = ..., reason: _Optional[str] = ..., replaces: _Optional[int] = ...) -> None: ...

class ChartDetail(_message.Message):
    __slots__ = ("patient", "row", "prediction", "history", "counts")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    PATIENT_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    PREDICTION_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    patient: _patient_pb2.Patient
    row: _scoring_pb2.Row
    prediction: _prediction_pb2.Prediction
    history: _containers.RepeatedCompositeFieldContainer[ChartLabel]
    counts: _containers.ScalarMap[str, int]
    def __init__(self, patient: _Optional[_Union[_patient_pb2.Patient, _Mapping]] = ..., row: _Optional[_Union[_scoring_pb2.Row, _Mapping]] = ..., prediction: _Optional[_Union[_prediction_pb2.Prediction, _Mapping]] = ..., history: _Optional[_Iterable[_Union[ChartLabel, _Mapping]]] = ..., counts: _Optional[_Mapping[str, int]] = ...) -> None: ...
