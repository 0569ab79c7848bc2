"""Making the torch network that a spec describes."""

from oldmaid_agents.networks.base import Network
from oldmaid_agents.networks.custom import CustomNetwork
from oldmaid_agents.networks.perceptron import Perceptron
from oldmaid_agents.networks.spec import NetworkSpec


def build_network(spec: NetworkSpec) -> Network:
    """A network whose weights are still to be loaded or randomised."""
    return CustomNetwork(spec) if spec.module else Perceptron(spec)
