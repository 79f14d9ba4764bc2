"""The gateway: enrols nodes, verifies their frames, and stores each one once."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sunsign.gateway.fleet.backups import backup as backup
    from sunsign.gateway.fleet.backups import restore as restore
    from sunsign.gateway.fleet.enrolment import Enrolment as Enrolment
    from sunsign.gateway.fleet.enrolment import read_enrolments as read_enrolments
    from sunsign.gateway.fleet.health_report import write_health_report as write_health_report
    from sunsign.gateway.fleet.registry import Registry as Registry
    from sunsign.gateway.ingest.service import Gateway as Gateway
    from sunsign.gateway.ingest.service import Verdict as Verdict
    from sunsign.gateway.proof.audit import audit_bundle as audit_bundle
    from sunsign.gateway.wire.cose import verify_sign1 as verify_sign1
    from sunsign.gateway.wire.status import Status as Status
    from sunsign.gateway.wire.uplinks import Packet as Packet

# Loaded on first use, so that a worker process never pays for the database libraries.
_NAMES = {
    "fleet.backups": "backup restore",
    "fleet.enrolment": "Enrolment read_enrolments",
    "fleet.health_report": "write_health_report",
    "fleet.registry": "Registry",
    "ingest.service": "Gateway Verdict",
    "proof.audit": "audit_bundle",
    "wire.cose": "verify_sign1",
    "wire.status": "Status",
    "wire.uplinks": "Packet",
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
