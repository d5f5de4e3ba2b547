"""Learning curves and pictures."""

from symbell.experiment.diagram import geometry
from symbell.experiment.figures import save
from symbell.experiment.graph import transition_graph
from symbell.experiment.landscape import contours
from symbell.experiment.learning_curves import plot
from symbell.experiment.results import Curves, Experiment
from symbell.experiment.running import run
from symbell.experiment.sweeps import sweep

__all__ = [
    "Curves",
    "Experiment",
    "contours",
    "geometry",
    "plot",
    "run",
    "save",
    "sweep",
    "transition_graph",
]
