"""Making the network that a spec describes."""

from oldmaid_agents.networks.base import Network
from oldmaid_agents.networks.mlp import MlpNetwork
from oldmaid_agents.networks.spec import NetworkSpec
from oldmaid_agents.networks.symmetric import SymmetricNetwork


def build_network(spec: NetworkSpec) -> Network:
    """Its weights are left blank."""
    return (MlpNetwork if spec.architecture == "mlp" else SymmetricNetwork)(spec)
