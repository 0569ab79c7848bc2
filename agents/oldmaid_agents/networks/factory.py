"""Making the network that a spec describes."""

from collections.abc import Callable

from oldmaid_agents.networks.base import Network
from oldmaid_agents.networks.custom import CustomNetwork
from oldmaid_agents.networks.general import GeneralNetwork
from oldmaid_agents.networks.mlp import MlpNetwork
from oldmaid_agents.networks.spec import NetworkSpec
from oldmaid_agents.networks.symmetric import SymmetricNetwork

_KINDS: dict[str, Callable[[NetworkSpec], Network]] = {
    "symmetric": SymmetricNetwork,
    "mlp": MlpNetwork,
    "general": GeneralNetwork,
    "custom": CustomNetwork,
}


def build_network(spec: NetworkSpec) -> Network:
    """Its weights are still to be loaded or randomised."""
    return _KINDS[spec.architecture](spec)
