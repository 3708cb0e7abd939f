"""Sampling by semi-discrete optimal transport.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from otsampling import analysis as analysis
    from otsampling import plot as plot
    from otsampling.formats.read.features import sample_features as sample_features
    from otsampling.formats.read.points import read_points as read_points
    from otsampling.formats.read.target import read_target as read_target
    from otsampling.formats.write.save import save as save
    from otsampling.integration.convergence import convergence as convergence
    from otsampling.integration.cubature import cubature as cubature
    from otsampling.integration.estimate import expectation as expectation
    from otsampling.integration.estimate import integrate as integrate
    from otsampling.integration.result import Estimate as Estimate
    from otsampling.integration.survey import estimate as estimate
    from otsampling.maps.by_feature import FeatureSamples as FeatureSamples
    from otsampling.power.build import power_diagram as power_diagram
    from otsampling.power.diagram import PowerDiagram as PowerDiagram
    from otsampling.power.mesh import CellMesh as CellMesh
    from otsampling.samplers.classes import sample_classes as sample_classes
    from otsampling.samplers.engine import OTEngine as OTEngine
    from otsampling.samplers.many import sample_many as sample_many
    from otsampling.samplers.sample import sample as sample
    from otsampling.samplers.sliced import sample_sliced as sample_sliced
    from otsampling.solvers.result import ConvergenceError as ConvergenceError
    from otsampling.solvers.result import History as History
    from otsampling.solvers.result import Iteration as Iteration
    from otsampling.solvers.result import Transport as Transport
    from otsampling.solvers.transport import transport as transport
    from otsampling.targets.base import Target as Target

__version__ = "0.1.0"

_MODULES = ("analysis", "plot")
_HOMES = {
    "CellMesh": "power.mesh",
    "ConvergenceError": "solvers.result",
    "Estimate": "integration.result",
    "FeatureSamples": "maps.by_feature",
    "History": "solvers.result",
    "Iteration": "solvers.result",
    "OTEngine": "samplers.engine",
    "PowerDiagram": "power.diagram",
    "Target": "targets.base",
    "Transport": "solvers.result",
    "convergence": "integration.convergence",
    "cubature": "integration.cubature",
    "estimate": "integration.survey",
    "expectation": "integration.estimate",
    "integrate": "integration.estimate",
    "power_diagram": "power.build",
    "read_points": "formats.read.points",
    "read_target": "formats.read.target",
    "sample": "samplers.sample",
    "sample_classes": "samplers.classes",
    "sample_features": "formats.read.features",
    "sample_many": "samplers.many",
    "sample_sliced": "samplers.sliced",
    "save": "formats.write.save",
    "transport": "solvers.transport",
}
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
